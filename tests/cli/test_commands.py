import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from footage import film

TRAINING = ("torch", "torchvision", "timm", "accelerate", "onnx", "onnxscript")


def test_help_imports_no_heavy_library(run):
    done = run("--help", without=(*TRAINING, "numpy", "av", "onnxruntime", "pydantic", "jinja2"))
    assert done.returncode == 0
    assert "watch" in done.stdout


def test_the_version(invoke):
    assert invoke("--version").stdout == f"cabwatch {version('cabwatch')}\n"


def test_usage_reports_are_off_before_any_library_loads():
    program = "import cabwatch, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"  # noqa: E501
    environment = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["1", "False"]


def test_predict_goes_on_past_a_bad_file_without_torch_or_pyav(run, demo, demo_data, tmp_path):
    shutil.copy(demo_data / "driver_00/radio/000.jpg", tmp_path / "Fahrer é 日本.JPG")
    (tmp_path / "Empty.jpg").touch()
    (tmp_path / "Thumbs.db").touch()
    done = run("predict", demo.model, tmp_path, "--json", without=(*TRAINING, "av"))
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert bad == {"file": str(tmp_path / "Empty.jpg"), "error": "the file is empty"}
    assert list(good) == ["file", "label", "confidence", "probabilities", "cannot_see"]
    assert good["label"] == "radio"


def test_evaluate_without_torch(run, invoke, demo, demo_data):
    done = run("evaluate", demo.model, demo_data, "--json", without=TRAINING)
    assert json.loads(done.stdout)["accuracy"] == demo.evaluation.accuracy
    assert "Left out" in done.stderr
    assert "Accuracy, unseen drivers" in invoke("evaluate", demo.model, demo_data).stdout


def test_watch_without_torch(run, demo, tmp_path):
    video = demo.model.parent / "drive.mp4"
    done = run("watch", video, "--model", demo.model, "--out", tmp_path, "--json", without=TRAINING)
    assert done.returncode == 0
    assert done.stdout == (tmp_path / "events.jsonl").read_text()
    kinds = {json.loads(line)["kind"] for line in done.stdout.splitlines()}
    assert kinds == {"activity", "alert", "cannot_see"}


def test_train_without_torch_gives_the_line_that_installs_it(run, drawn, tmp_path):
    done = run("train", drawn, "--out", tmp_path / "model", without=TRAINING)
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr


def test_inspect(invoke, drawn):
    found = json.loads(invoke("inspect", drawn, "--json").stdout)
    assert (found["frames"], len(found["classes"]), len(found["drivers"])) == (40, 10, 4)
    assert invoke("inspect", drawn).stdout.startswith("40 frames, 10 classes, 4 drivers.")


@pytest.mark.parametrize("source", ["drawn", "card/drive.mp4", "card"])
def test_bench_accounts_for_all_the_time(invoke, colours, drawn, tmp_path, source):
    film(tmp_path / "card/drive.mp4", [("safe", 2)])
    done = invoke("bench", colours, tmp_path / source, "--frames", 20, "--json")
    stages = json.loads(done.stdout)["stages"]
    total = stages.pop("total")["mean"]
    assert sum(stage["mean"] for stage in stages.values()) == pytest.approx(total)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["inspect", "nowhere"], 1, "nowhere: no such file"),
        (["predict", "nowhere", "a.jpg"], 1, "not a model folder"),
        (["train", "data", "--out", "x", "--method", "magic"], 2, "choose from edge"),
        (["watch"], 2, "Missing argument"),
    ],
)
def test_exit_status(invoke, arguments, status, message):
    done = invoke(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
