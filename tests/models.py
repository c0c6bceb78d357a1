"""A model folder that reads `footage`'s colours, for what needs a real one and no training."""

import hashlib
import json

import numpy as np
import onnx.parser
import safetensors.numpy

GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
colours (uint8[frames, 48, 64, 3] frames) => (
    float[frames, 3] logits, float[frames, 3] scene, float[frames] strength,
    float[frames, 48, 64] saliency
) <int64[2] places = {1, 2}, int64[1] last = {-1}, int64[2] from = {4, 4}, int64[2] to = {20, 28}> {
    pixels = Cast <to = 1> (frames)
    corner = Slice (pixels, from, to, places)
    logits = ReduceMean <keepdims = 0> (corner, places)
    scene = Identity (logits)
    strength = ReduceL2 <keepdims = 0> (logits, last)
    saliency = ReduceMean <keepdims = 0> (pixels, last)
}
"""
MANIFEST = """{
  "format": 1, "method": "edge", "classes": ["phone_right", "safe", "phone_left"],
  "safe_class": "safe", "parameters": 0, "settings": {},
  "graphs": {"default": {"height": 48, "width": 64, "temperature": 30.0,
    "unfamiliar_beyond": 2.0, "empty_below": 1.0, "validation_accuracy": 1.0}},
  "training": {"split": "driver", "frames": 2, "drivers": ["a"], "validation_drivers": ["b"],
    "test_drivers": []}
}"""


def colour_model(folder, **changes):
    """In format 1, written out here so that it stays readable."""
    statistics = {
        "fingerprints": np.zeros((2, 32), np.uint8),
        "default.mean": np.full(3, 100, np.float32),
        "default.scale": np.full(3, 0.01, np.float32),
        "default.directions": np.zeros((3, 1), np.float32),
    }
    files = {
        "default.onnx": onnx.parser.parse_model(GRAPH).SerializeToString(),
        "statistics.safetensors": safetensors.numpy.save(statistics),
    }
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files["model.json"] = json.dumps(json.loads(MANIFEST) | {"sha256": sums} | changes).encode()
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder
