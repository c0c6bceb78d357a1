import numpy as np
import pytest
from scenes import save_dwpose

from cabwatch.media.images import read_image
from cabwatch.perception.pose import BlazePose, DWPose
from cabwatch.perception.scene import KEYPOINTS


def test_blazepose_finds_nobody_in_a_blank_frame():
    assert BlazePose()(np.full((480, 640, 3), 128, np.uint8)) is None


def test_blazepose_sees_the_right_hand_at_the_ear_whatever_came_before(real_data):
    pose, at_the_ear = BlazePose(), []
    for file in sorted((real_data / "statefarm").rglob("c2/*.jpg"))[::20]:
        if (found := pose(pixels := read_image(file))) is not None:
            at = dict(zip(KEYPOINTS, found[:, :2], strict=True))
            left, right = (at[f"{side}_index"] - at["right_ear"] for side in ("left", "right"))
            at_the_ear.append(np.linalg.norm(right) < np.linalg.norm(left))
            last = pixels, found
    assert sum(at_the_ear) >= 12
    assert np.array_equal(BlazePose()(last[0]), last[1])


def test_dwpose_reads_the_largest_person_from_graphs_of_its_shapes(tmp_path, capsys):
    people, body = save_dwpose(tmp_path)
    found = dict(
        zip(KEYPOINTS, DWPose(people, body, 1)(np.zeros((480, 640, 3), np.uint8)), strict=True)
    )
    assert found["nose"] == pytest.approx([0.25, 0.5, 0.5], abs=0.01)
    assert found["right_wrist"] == pytest.approx([0.25, (240 + 128) / 480, 0.8], abs=0.01)
    assert capsys.readouterr().out == ""
