"""The pages of `sift-hf app`."""
