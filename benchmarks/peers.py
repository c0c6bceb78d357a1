"""Other ways from JPEG bytes to a label, each on one thread. Random weights do for timing."""

import importlib.util
import io
import os
import sys
import warnings
from collections.abc import Callable

import cabwatch  # noqa: F401  # First, since it turns ONNX Runtime's usage reports off.

# isort: split
import cv2
import numpy as np
import onnxruntime
import timm
import torch
from PIL import Image
from torchvision import transforms

Pipeline = Callable[[bytes], object]
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SIDE = 224


def mobilenet() -> torch.nn.Module:
    return timm.create_model("mobilenetv3_small_100", num_classes=10).eval()


def usual() -> Pipeline:
    """Pillow, torchvision's transforms and eager torch."""
    torch.set_num_threads(1)
    network = mobilenet()
    steps = [transforms.Resize((_SIDE, _SIDE)), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize(_MEAN, _SPREAD)])

    @torch.inference_mode()
    def run(jpeg: bytes) -> object:
        return network(transform(Image.open(io.BytesIO(jpeg)).convert("RGB"))[None]).argmax()

    return run


def tuned() -> dict[str, Pipeline]:
    """OpenCV's decoding into each runtime that is installed."""
    graph = _exported(mobilenet())
    runtimes = {"ONNX Runtime": _on_onnx_runtime(graph)}
    if importlib.util.find_spec("openvino"):
        runtimes["OpenVINO"] = on_openvino(graph)
    return {name: _behind_opencv(network) for name, network in runtimes.items()}


def ultralytics() -> Pipeline | None:
    """Its nano classifier, if it is installed. It is AGPL, and no dependency of cabwatch."""
    if not importlib.util.find_spec("ultralytics"):
        return None
    os.environ["YOLO_OFFLINE"] = "true"  # No usage reports, and no test of the network.
    from ultralytics.nn.tasks import ClassificationModel

    network = (
        ClassificationModel("yolo26n-cls.yaml", nc=10, verbose=False).eval().fuse(verbose=False)
    )
    network.model[-1].export = True
    cv2.setNumThreads(1)
    return _behind_opencv(_on_onnx_runtime(_exported(network)))


def on_openvino(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # No usage reports.
    import openvino

    core = openvino.Core()
    model = core.read_model(graph)
    model.reshape([1, *(side.get_length() for side in list(model.input().partial_shape)[1:])])
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda batch: request.infer([batch], share_inputs=True, share_outputs=True)[0]


def _on_onnx_runtime(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"x": batch})[0]


def _exported(network: torch.nn.Module) -> bytes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example = (torch.zeros(1, 3, _SIDE, _SIDE),)
        program = torch.onnx.export(network, example, input_names=["x"], verbose=False)
    return program.model_proto.SerializeToString()


def _behind_opencv(network: Callable[[np.ndarray], np.ndarray]) -> Pipeline:
    """It also takes a decoded BGR frame, as `cv2.VideoCapture` gives."""
    mean = tuple(255 * value for value in _MEAN)

    def run(frame: bytes | np.ndarray) -> object:
        if isinstance(frame, bytes):
            frame = cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_COLOR)
        batch = cv2.dnn.blobFromImage(frame, 1 / (255 * 0.226), (_SIDE, _SIDE), mean, swapRB=True)
        return network(batch).argmax()

    return run
