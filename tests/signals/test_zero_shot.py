import json
import logging
import shutil

import numpy as np
import pytest
from footage import film, spans_of

import cabwatch
from cabwatch.drawing.drawn import draw_moment
from cabwatch.inference.graph import Outputs
from cabwatch.media.view import WHOLE_VIEW
from cabwatch.perception import checkpoint
from cabwatch.prediction import eta
from cabwatch.signals import descriptions, sentences
from cabwatch.signals.descriptions import from_phrases
from cabwatch.signals.observer import Observer

CLASSES = "safe text phone radio drink reach_behind hair_makeup talk_passenger smoking"


@pytest.fixture(scope="module")
def zero_shot():
    return cabwatch.load("zero-shot")


@pytest.fixture
def watch_scripted(zero_shot, monkeypatch):
    """Watch 12 s in which SigLIP sees the classes that `shown(t)` names. It also counts passes."""
    side, unbelted = (
        sentences.direction(one, sentences.shipped())
        for one in (descriptions.SIDE_VIEW, descriptions.NO_SEAT_BELT)
    )
    random, still = np.random.default_rng(0), draw_moment([("safe", 1)], 0, 1)

    def watch(shown, settings=None):
        def graph(_):
            passes.append(t)
            logits = np.where(np.isin(zero_shot.classes, shown(t)), 6.0, -6)
            logits[0] = 0
            return Outputs(
                logits[None], (side - unbelted)[None], np.float32([5]), np.ones((1, 14, 14))
            )

        monkeypatch.setattr(zero_shot, "graph", graph)
        monitor, events, passes = cabwatch.Monitor(zero_shot, settings, face=False), [], []
        for t in np.arange(0, 12, 0.2):
            events += monitor.update(still // 2 + random.integers(0, 9, still.shape, np.uint8), t)
        ended = (event for event in events + monitor.close() if not event.ongoing)
        return sorted((event.kind, event.label) for event in ended), len(passes)

    return watch


def test_a_call_that_lasts_a_whole_still_clip_is_found_in_few_passes(watch_scripted):
    events, passes = watch_scripted(lambda _: ["phone", "smoking"])
    assert events == [("activity", "phone"), ("activity", "smoking"), ("alert", "phone")]
    assert passes <= 8


def test_a_brief_call_raises_no_alert_though_its_answer_is_held(watch_scripted):
    assert watch_scripted(lambda t: ["phone"] * int(2.9 < t < 5))[0] == [("activity", "phone")]


def test_what_only_a_side_view_shows_is_reported_only_if_the_settings_name_it(watch_scripted):
    settings = cabwatch.AlertSettings(behaviours={"radio": {"alert": False}})
    assert watch_scripted(lambda _: ["radio"])[0] == []
    assert watch_scripted(lambda _: ["radio"], settings)[0] == [("activity", "radio")]


def test_every_built_in_sentence_ships():
    assert sentences.built_in() == sentences.shipped().keys()


def test_zero_shot_tells_a_driver_from_an_empty_seat(zero_shot):
    assert zero_shot.classes == tuple(CLASSES.split())
    assert zero_shot.predict(draw_moment([("safe", 1)], 0, 1)).cannot_see is None
    assert zero_shot.predict(draw_moment([("empty", 1)], 0, 1)).cannot_see == "no_driver"


def test_once_cached_it_is_the_default_and_needs_no_torch(run, zero_shot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run("watch", film(tmp_path / "trip.mp4", [("safe", 2)]), without=("torch",))
    assert done.returncode == 0
    summary = json.loads((tmp_path / "runs/drives/trip/drive.json").read_text())
    assert (summary["model"], summary["frames"]) == ("zero-shot", 10)


def test_it_finds_the_phone_in_a_wide_real_view(zero_shot, real_data):
    events = list(cabwatch.watch(real_data / "video/side-view-drive.mp4", zero_shot))
    assert [label for label, start, _ in spans_of(events, "activity") if start > 11] == ["text"]
    assert min(event.start for event in events) >= 5


def test_it_is_scored_without_left_and_right(zero_shot, drawn):
    for folder in drawn.glob("*/*"):
        if folder.parent.name != "driver_00" or "text" not in folder.name:
            shutil.rmtree(folder)
    scores = cabwatch.evaluate(zero_shot, drawn)
    assert (scores.by_class["text"].frames, scores.split) == (2, "unseen drivers")


def test_a_long_job_is_announced(zero_shot, caplog):
    with caplog.at_level(logging.WARNING, "cabwatch"):
        eta.log_eta(zero_shot, 10, "a short job")
        eta.log_eta(zero_shot, 1e7, eta.DISTILL)
    (message,) = caplog.messages
    assert "will take about" in message
    assert "distill" in message


def test_with_no_network_it_names_the_model_and_the_way_round(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("HF_HUB_CACHE", "CABWATCH_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    done = run("watch", film(tmp_path / "a.mp4", [("safe", 1)]), "--out", tmp_path / "out")
    assert done.returncode == 1
    assert checkpoint.NAME in done.stderr
    assert "--model FOLDER" in done.stderr


def test_it_takes_described_behaviours_and_adapts(zero_shot, drawn, tmp_path, monkeypatch):
    """The phrase is a built-in one, so that the text tower is not downloaded."""
    (settings := tmp_path / "s.toml").write_text('[behaviours.tired]\ndescribe = "yawning"')
    model = cabwatch.load("zero-shot", settings=settings)
    assert model.classes == (*CLASSES.split(), "tired")
    assert model.independent == ("smoking", "tired")

    for folder in drawn.glob("driver_00/*"):
        if folder.name not in {"safe", "drink", "radio"}:
            shutil.rmtree(folder)
    monkeypatch.setattr("cabwatch.methods.zero_shot.ZeroShot.frame_budget", 1)
    adapted = cabwatch.adapt(model, drawn, tmp_path / "adapted", drivers="driver_00")
    assert (adapted.classes, adapted.reads_face) == (model.classes, True)
    assert set(model.unreported) - set(adapted.unreported) == {"radio"}
    frame = drawn / "driver_00/drink/000.jpg"
    before, after = (one.predict(frame).probabilities["drink"] for one in (model, adapted))
    assert after > before


def test_its_student_follows_the_driver_and_keeps_every_signal(
    zero_shot, tiny_backbones, quick_export, tmp_path, monkeypatch
):
    def graph(crop):
        """A smoker in every other picture."""
        passes.append(logits := np.full((1, len(zero_shot.classes)), -9.0))
        logits[0, [0, -1]] = 0, 6 if len(passes) % 2 else -6
        return Outputs(logits, np.zeros((1, 768)), np.float32([5]), np.ones((1, 14, 14)))

    passes = []
    monkeypatch.setattr(zero_shot, "graph", graph)
    monkeypatch.setattr("cabwatch.methods.student.Student.frame_budget", 1)
    video = film(tmp_path / "a.mp4", [("safe", 16)], fps=1)
    student = cabwatch.distill(zero_shot, video, tmp_path / "student", epochs=1)
    assert (student.is_small, student.follows_driver) == (True, True)
    assert Observer(student).specs == Observer(zero_shot).specs
    assert "phone" in student.manifest.parent.lost

    # With no face in view, SigLIP is asked about the seat. `--fast` does without it.
    driver, empty = (draw_moment([(what, 1)], 0, 1) for what in ("safe", "empty"))
    assert student.sees_driver(driver, WHOLE_VIEW)
    assert not student.sees_driver(empty, WHOLE_VIEW)
    (student.folder / "siglip.onnx").unlink()
    events = list(cabwatch.watch(video, cabwatch.load(student.folder, fast=True)))
    assert spans_of(events, "cannot_see")[0][0] == "no_driver"


def test_settings_that_name_no_behaviour_are_refused_by_every_command(colours, tmp_path):
    (settings := tmp_path / "s.toml").write_text("[behaviours.juggling]\nalert = false")
    for path, cause in ((settings, "juggling"), (tmp_path / "gone.toml", "gone.toml")):
        with pytest.raises(cabwatch.InputError, match=cause):
            cabwatch.load(colours, settings=path)


@pytest.mark.parametrize(
    "phrase", ["no seat belt", "Not wearing a seat belt", "driving without the seat belt"]
)
def test_what_is_said_to_be_lacking_is_looked_for(phrase):
    assert from_phrases([phrase]).unlike == ("a photo of a driver with a seat belt.",)
    assert from_phrases(["nodding off"]).like == ("a photo of a driver nodding off.",)


def test_another_negation_is_refused():
    with pytest.raises(cabwatch.InputError, match="its opposite"):
        from_phrases(["not looking at the road"])
