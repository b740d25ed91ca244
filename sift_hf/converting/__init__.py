"""From saved weights to the parts that `runtime` takes. It takes a second, and no PyTorch."""
