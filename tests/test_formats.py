"""Format 1 of the model folder and the event file, written out here so that it stays readable."""

import hashlib
import json

import numpy as np
import onnx.parser
import pytest
import safetensors.numpy

import cabwatch
from cabwatch.synthesis.drawn import draw_moment

GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
colours (uint8[frames, 48, 64, 3] frames) => (
    float[frames, 3] logits, float[frames, 3] scene, float[frames] strength,
    float[frames, 48, 64] saliency
) <int64[2] places = {1, 2}, int64[1] last = {-1}> {
    pixels = Cast <to = 1> (frames)
    logits = ReduceMean <keepdims = 0> (pixels, places)
    scene = Identity (logits)
    strength = ReduceL2 <keepdims = 0> (logits, last)
    saliency = ReduceMean <keepdims = 0> (pixels, last)
}
"""
MANIFEST = """{
  "format": 1, "method": "edge", "classes": ["red", "safe", "blue"], "safe_class": "safe",
  "parameters": 0, "settings": {},
  "graphs": {"default": {"height": 48, "width": 64, "temperature": 50.0,
    "unfamiliar_beyond": 2.0, "empty_below": 1.0, "validation_accuracy": 1.0}},
  "training": {"split": "driver", "frames": 2, "drivers": ["a"], "validation_drivers": ["b"],
    "test_drivers": []}
}"""
EVENTS = (
    '{"kind": "alert", "label": "drink", "start": 16.0, "end": 22.0, "rule": "long", "level": 3, '
    '"since": 13.0, "file": "a.mp4", "offset": 16.0, "picture": "pictures/1.jpg", "format": 1}\n'
    '{"kind": "cannot_see", "label": "da'
)


def test_a_format_1_model_folder_opens(tmp_path):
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
    files["model.json"] = json.dumps(json.loads(MANIFEST) | {"sha256": sums}).encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    frame = draw_moment([("safe", 1)], 0, driver=0)
    seen = cabwatch.load(tmp_path).predict(frame)
    odds = np.exp(frame.mean(axis=(0, 1)) / 50)
    assert list(seen.probabilities.values()) == pytest.approx(odds / odds.sum(), abs=0.01)
    assert seen.cannot_see is None


def test_a_format_1_event_file_opens_even_if_its_last_line_is_cut_short(tmp_path):
    (tmp_path / "events.jsonl").write_text(EVENTS)
    (event,) = cabwatch.read_events(tmp_path / "events.jsonl")
    assert json.loads(event.to_json()) == json.loads(EVENTS.splitlines()[0])
