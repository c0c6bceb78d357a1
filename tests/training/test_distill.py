import shutil

import pytest
from footage import write

import cabwatch
from cabwatch.drawing.drawn import draw_drive, draw_moment
from cabwatch.training.labels import learnt_frames


@pytest.fixture
def teacher(demo, tmp_path):
    """Away from its labelled frames, so that the footage is all that there is to learn from."""
    return shutil.copytree(demo.model, tmp_path / "teacher")


@pytest.mark.usefixtures("quick_export")
def test_a_student_learns_from_footage_that_is_nearly_all_safe(
    teacher, demo, demo_data, tmp_path, invoke
):
    script = [("safe", 95), ("drink", 10), ("safe", 95), ("reach_behind", 10)]
    video = write(tmp_path / "drive.mp4", draw_drive(script, driver=2, fps=1), fps=1)
    done = invoke("distill", teacher, video, "--out", tmp_path / "student", "--epochs", 3)
    assert "no longer at" in done.stderr

    student = cabwatch.load(tmp_path / "student")
    for pose in ("safe", "drink", "reach_behind"):
        prediction = student.predict(draw_moment([(pose, 999)], 300.5, 2))
        assert (prediction.label, prediction.cannot_see) == (pose, None)
    # What it was never shown is named when it is made, in its card, and whenever it is used.
    assert "text_left" in student.manifest.parent.lost
    warning = student.manifest.parent.warning
    assert warning in done.stdout
    assert warning in (student.folder / "README.md").read_text()
    assert (
        warning
        in invoke(
            "watch", video, "--model", student.folder, "--duration", 1, "--out", tmp_path / "out"
        ).stderr
    )

    # The footage does not say who drove, and the teacher's drivers are the student's too.
    scores = cabwatch.evaluate(student, demo_data, tmp_path / "out" / "scores")
    assert (scores.frames, scores.split) == (demo.evaluation.frames, "drivers may overlap")
    assert scores.comparison.by_class["text_left"].is_worse
    assert "text_left" in scores.comparison.warning
    assert "Before and after" in (tmp_path / "out/scores/report.html").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"drive.mp4", "out", "student", "teacher"}


def test_a_teacher_s_labels_are_found_again_without_its_test_drivers(model, tmp_path):
    frames, training = learnt_frames(model, tmp_path), model.manifest.training
    assert len(frames) == training.frames
    assert {frame.driver for frame in frames}.isdisjoint(training.test_drivers)


@pytest.mark.usefixtures("quick_export")
def test_labels_outrank_the_teacher_and_an_emptied_class_goes(teacher, tmp_path, monkeypatch):
    monkeypatch.setattr("cabwatch.training.distill._VIEWS", 300)
    script = [("safe", 10), ("drink", 6), ("radio", 6)]
    video = write(tmp_path / "drive.mp4", draw_drive(script, driver=2, fps=2), fps=2)
    cabwatch.sample(video, frames := tmp_path / "frames", teacher, count=12)
    for guess, label in [("drink", "eating"), ("radio", "safe")]:
        shutil.copytree(frames / guess, frames / label, dirs_exist_ok=True)
        shutil.rmtree(frames / guess)

    student = cabwatch.specialize(video, tmp_path / "student", frames, teacher)
    assert {"drink", "radio"}.isdisjoint(student.classes)
    assert {"drink", "radio"} <= set(student.manifest.parent.lost)
    for pose, label in [("safe", "safe"), ("drink", "eating"), ("radio", "safe")]:
        assert student.predict(draw_moment([(pose, 999)], 300.5, 2)).label == label


@pytest.mark.parametrize(("what", "message"), [("safe", "only safe"), ("dark", "too dark")])
def test_footage_with_nothing_to_learn_is_refused(teacher, tmp_path, what, message):
    video = write(tmp_path / "drive.mp4", draw_drive([(what, 5)], driver=2, fps=1), fps=1)
    with pytest.raises(cabwatch.InputError, match=message):
        cabwatch.distill(teacher, video, tmp_path / "student")
