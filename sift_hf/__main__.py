"""`python -m sift_hf` and `accelerate launch -m sift_hf` are the `sift-hf` command."""

from .commands import main

main()
