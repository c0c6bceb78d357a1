import shutil

import numpy as np
import pytest
from PIL import Image

import cabwatch
from cabwatch.drawing.drawn import draw_moment


def frames_of(folder, labels, times, driver=40, change=lambda pixels: pixels):
    """`labels` maps each folder's name to the pose drawn in it."""
    for label, pose in labels.items():
        (folder / "anna" / label).mkdir(parents=True)
        for t in times:
            pixels = np.ascontiguousarray(change(draw_moment([(pose, 99)], t, driver)))
            Image.fromarray(pixels).save(folder / "anna" / label / f"{t}.jpg")
    return folder


@pytest.mark.usefixtures("quick_export")
def test_a_new_class_is_learnt_and_those_not_shown_are_kept(demo, demo_data, model, tmp_path):
    data = frames_of(tmp_path / "few", {"Safe": "safe", "grooming": "hair_makeup"}, [1, 2.3, 3.5])
    adapted = cabwatch.adapt(demo.model, data, tmp_path / "model")

    assert adapted.classes == (*model.classes, "grooming")
    for pose, label in [("hair_makeup", "grooming"), ("safe",) * 2, ("drink",) * 2, ("radio",) * 2]:
        prediction = adapted.predict(draw_moment([(pose, 99)], 17, 40))
        assert (prediction.label, prediction.cannot_see) == (label, None)
    assert adapted.predict(draw_moment([("safe", 9)], 1, 3)).cannot_see is None
    assert adapted.predict(draw_moment([("safe", 9)], 1, 40)[:, ::-1]).cannot_see == "unfamiliar"

    # It inherits its parent's drivers, and is never scored on the frames that it was shown.
    inherited = cabwatch.evaluate(adapted, demo_data)
    assert (inherited.frames, inherited.split) == (demo.evaluation.frames, "unseen drivers")
    frames_of(data, {"drink": "drink"}, [5])
    own = cabwatch.evaluate(adapted, data)
    assert (own.frames, own.left_out, own.split) == (1, 6, "adapted drivers")


@pytest.mark.usefixtures("quick_export")
@pytest.mark.parametrize("is_readable", [True, False])
def test_another_camera_position_becomes_familiar(demo, model, tmp_path, monkeypatch, is_readable):
    """The old view stays familiar, unless the whole network has to be tuned for the new one."""
    monkeypatch.setattr("cabwatch.training.adapt._READABLE", -1 if is_readable else 1)

    def moved(pixels):
        return pixels[20:220, 300:20:-1]

    poses = {name: name for name in ("safe", "drink", "reach_behind")}
    data = frames_of(tmp_path / "few", poses, [1, 2.3, 3.5], change=moved)
    adapted = cabwatch.adapt(demo.model, data, tmp_path / "model")
    for pose in poses:
        frame = moved(draw_moment([(pose, 99)], 17, 40))
        assert model.predict(frame).cannot_see == "unfamiliar"
        assert (adapted.predict(frame).label, adapted.predict(frame).cannot_see) == (pose, None)
    old = adapted.predict(draw_moment([("safe", 9)], 1, 40))
    assert old.cannot_see == (None if is_readable else "unfamiliar")
    assert ("radio" in adapted.manifest.parent.lost) != is_readable


def test_a_model_without_its_torch_weights_says_so(demo, drawn, tmp_path):
    lean = shutil.copytree(demo.model, tmp_path / "lean")
    (lean / "weights.safetensors").unlink()
    with pytest.raises(cabwatch.InputError, match=r"weights\.safetensors is missing"):
        cabwatch.adapt(lean, drawn, tmp_path / "model")


def test_the_parent_is_not_replaced_without_force(colours, drawn):
    with pytest.raises(cabwatch.InputError, match="--force"):
        cabwatch.adapt(colours, drawn, colours)
