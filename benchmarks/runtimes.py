"""ONNX Runtime and OpenVINO, each set up for the least latency in float32, with their usage reports turned off."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

Forward = Callable[[np.ndarray], np.ndarray]


def onnx_runtime(path: Path, threads: int) -> Forward:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_free_dimension_override_by_name("batch", 1)
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda image: session.run(None, {"image": image})[0]


def open_vino(path: Path, threads: int) -> Forward:
    sys.modules["openvino_telemetry"] = None  # OpenVINO then uses a stub, and does not report its import
    import openvino

    core = openvino.Core()
    model = core.read_model(path)
    model.reshape([1, *list(model.input().partial_shape)[1:]])
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", options).create_infer_request()
    return lambda image: request.infer(image, share_inputs=True)[0]


RUNTIMES = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino}
