import shutil

import pytest

import cabwatch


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


def test_a_model_is_replaced_only_by_force_and_other_files_stay(demo, drawn, tmp_path):
    out = shutil.copytree(demo.model, tmp_path / "model")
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
