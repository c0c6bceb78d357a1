import re
import shutil
from dataclasses import replace
from itertools import product

import backbones
import footage
import numpy as np
import pytest
import stand_ins
from PIL import Image

import cabwatch
from cabwatch.data.dataset import Dataset, FrameProvenance
from cabwatch.engine.saving import restore
from cabwatch.methods import accurate, edge
from cabwatch.training import estimate, train


def test_the_demo_learns_drawn_drivers_and_alerts_on_its_script(demo):
    assert demo.evaluation.split == "unseen drivers"
    assert demo.evaluation.accuracy > 0.9
    alerts = [event.label for event in demo.recording.events if event.kind == "alert"]
    assert alerts == ["text_right", "reach_behind", "phone_left"]
    for page in (demo.recording.report, demo.evaluation_report):
        assert "This data is drawn" in page.read_text()


def test_the_demo_does_not_write_over_a_persons_folder(tmp_path):
    (tmp_path / "data").mkdir()
    with pytest.raises(cabwatch.InputError, match="would replace"):
        cabwatch.demo(tmp_path)


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_a_model_is_replaced_only_by_force_and_other_files_stay(colours, drawn, tmp_path):
    out = shutil.copytree(colours, tmp_path / "model")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(cabwatch.InputError, match="--force"):
        cabwatch.train(drawn, out)
    assert len(cabwatch.train(drawn, out, epochs=1, binary=True, force=True).classes) == 2
    assert (out / "notes.txt").read_text() == "mine"


def test_force_never_replaces_a_folder_that_is_not_a_model(drawn):
    with pytest.raises(cabwatch.InputError, match="not a model folder"):
        cabwatch.train(drawn, drawn, force=True)


def test_a_class_that_only_test_drivers_have_is_an_error(drawn, tmp_path):
    (drawn / "driver_00/radio").rename(drawn / "driver_00/smoking")
    with pytest.raises(cabwatch.InputError, match="No frame of smoking"):
        cabwatch.train(drawn, tmp_path / "model", test_drivers=["driver_00"])


def test_an_unknown_backbone_is_named(drawn, tmp_path):
    with pytest.raises(cabwatch.InputError, match="backbone no_such_net"):
        cabwatch.train(drawn, tmp_path / "model", "baseline", backbone="no_such_net")


def test_a_teacher_that_has_seen_the_test_drivers_is_refused(demo, drawn, tmp_path):
    with pytest.raises(cabwatch.InputError, match=r"teacher .* has seen driver_03"):
        cabwatch.train(drawn, tmp_path / "model", teacher=demo.model, test_drivers="driver_03")


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_by_default_edge_is_taught_by_an_accurate_model_that_leaves_no_trace(
    drawn, tmp_path, monkeypatch
):
    monkeypatch.setattr(train, "MIN_FRAMES_FOR_A_TEACHER", 0)
    monkeypatch.setattr(edge, "TAUGHT", replace(edge.TAUGHT, epochs=2, min_steps=1))
    student = cabwatch.train(drawn, tmp_path / "model", test_drivers="driver_02,driver_03")
    assert (student.manifest.method, student.manifest.settings["taught_by"]) == ("edge", "accurate")
    assert cabwatch.evaluate(student, drawn).split == "unseen drivers"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["drawn", "model"]


@pytest.mark.usefixtures("tiny_backbones")
def test_accurate_takes_a_narrow_backbone_for_few_frames(drawn, tmp_path):
    """This is also the test of its export."""
    few = cabwatch.train(drawn, tmp_path / "few", "accurate", shots=2, test_drivers="driver_03")
    assert cabwatch.evaluate(few, drawn).frames == 10


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_siglips_vote_mends_a_network_that_has_learnt_nothing(tmp_path):
    random = np.random.default_rng(0)
    for driver, what, number in product("abcdef", footage.COLOURS, range(3)):
        (folder := tmp_path / "data" / driver / what).mkdir(parents=True, exist_ok=True)
        Image.fromarray(stand_ins.picture(what, random)).save(folder / f"{number}.jpg")

    def accuracy(name, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(accurate, "RECIPE", replace(accurate.RECIPE, learning_rate=0))
            options |= {"epochs": 1, "test_drivers": "f"}
            model = cabwatch.train(tmp_path / "data", tmp_path / name, "accurate", **options)
        return cabwatch.evaluate(model, tmp_path / "data").accuracy

    assert accuracy("alone", backbone=accurate.BACKBONE) < 0.5
    assert accuracy("voting") > 0.9


@pytest.mark.usefixtures("quick_export")
def test_accurate_learns_from_two_frames_a_class(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("cabwatch.engine.siglip.image_tower", backbones.tiny_tower)
    few = cabwatch.train(drawn, tmp_path / "few", "accurate", shots=2, test_drivers="driver_03")
    assert few.manifest.training.frames == 20
    scores = cabwatch.evaluate(few, drawn)
    assert scores.split == "unseen drivers"
    assert scores.accuracy > 0.4
    again = restore(accurate.create_network(few.manifest), few.folder)
    assert not again.tunable


def test_generated_frames_only_train_and_their_generators_drivers_count_as_seen(
    drawn, tmp_path, monkeypatch
):
    real = cabwatch.read_dataset(drawn).frames
    source = next(frame for frame in real if frame.driver == "driver_00")
    made = replace(source, path=shutil.copy(source.path, tmp_path / "1.generated.jpg"))
    data = Dataset(
        drawn, real, generated=((made, FrameProvenance((source.path,), ("driver_00", "zoe"))),)
    )
    monkeypatch.setattr(train, "_make", lambda _, split, provenance, **__: (split, provenance))
    split, provenance = cabwatch.train(data, tmp_path / "model", validation_drivers="driver_01")
    assert (len(split.train), len(split.validation)) == (31, 10)
    assert provenance.training.excludes("Zoe")


@pytest.mark.usefixtures("tiny_backbones")
def test_the_estimate_counts_the_teacher_and_every_epoch(drawn, tmp_path, monkeypatch, caplog):
    """Every timed call is taken to last a minute."""
    monkeypatch.setattr(estimate, "_time", lambda call: (call(), 60)[1])
    monkeypatch.setattr(accurate, "RECIPE", replace(accurate.RECIPE, batch_size=4))
    monkeypatch.setattr(accurate, "FEW_FRAMES", 0)
    monkeypatch.setattr(train, "MIN_FRAMES_FOR_A_TEACHER", 0)
    monkeypatch.setattr(train, "_make", lambda *_, **__: 1 / 0)

    def minutes(**options):
        with caplog.at_level("INFO", "cabwatch"), pytest.raises(ZeroDivisionError):
            cabwatch.train(drawn, tmp_path / "model", **options)
        return int(re.findall(r"about ([\d,]+) min", caplog.text)[-1].replace(",", ""))

    assert minutes(epochs=4) + 40 < minutes(epochs=44)
    assert minutes() > minutes(method="accurate") + 200
