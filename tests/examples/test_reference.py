import json

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
from footage import film
from PIL import Image


def test_a_port_that_follows_the_manual_gives_the_expected_outputs(run, demo, tmp_path):
    assert run("reference", demo.model, "--out", tmp_path, without=("torch", "av")).returncode == 0
    manifest = json.loads((demo.model / "model.json").read_text())
    graph, view = (
        manifest["graphs"]["default"],
        safetensors.numpy.load_file(demo.model / "statistics.safetensors"),
    )
    session = onnxruntime.InferenceSession(demo.model / "default.onnx")
    rows = json.loads((tmp_path / "expected.json").read_text())
    assert {"dark", "covered", None} <= {row["cannot_see"] for row in rows}
    for row in rows:
        frames = np.asarray(Image.open(tmp_path / row["input"]))[None]
        (logits,), (scene,) = session.run(["logits", "scene"], {"frames": frames})
        odds = np.exp((logits - logits.max()) / graph["temperature"])
        shares = dict(zip(manifest["classes"], odds / odds.sum(), strict=True))
        assert shares == pytest.approx(row["probabilities"], abs=1e-3)
        z = (scene - view["default.mean"]) * view["default.scale"]
        distance = np.sqrt(z @ z - np.sum((z @ view["default.directions"]) ** 2))
        assert distance == pytest.approx(row["distance"], rel=1e-2)


def test_footage_gives_frames_that_the_model_can_see(invoke, colours, tmp_path):
    video = film(tmp_path / "drive.mp4", [("safe", 4), ("phone_left", 4)])
    assert invoke("reference", colours, video, "--out", tmp_path / "out").returncode == 0
    rows = json.loads((tmp_path / "out/expected.json").read_text())
    seen = [row for row in rows if row["frame"].startswith("footage") and not row["cannot_see"]]
    assert {row["label"] for row in seen} == {"safe", "phone_left"}
