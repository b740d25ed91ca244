"""From a model and texts to answers, on PyTorch or on ONNX Runtime."""
