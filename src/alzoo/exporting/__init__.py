"""A run as a bundle that can be shared: without ids or paths, with TorchScript and ONNX."""
