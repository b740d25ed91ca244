"""`python -m sift_hf` and `accelerate launch -m sift_hf` are the `sift-hf` command."""

from .cli import main

main()
