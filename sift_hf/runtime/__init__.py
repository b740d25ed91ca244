"""Judges, matchers and parsers on ONNX Runtime. An export copies this, so it needs only that, tokenizers and NumPy."""
