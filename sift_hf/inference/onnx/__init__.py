"""Build ONNX graphs from saved weights, run them without PyTorch, and export them."""
