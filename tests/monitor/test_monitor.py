import cv2
import numpy as np
import pytest
from footage import ColourReader, frames, near, told

from cabwatch import InputError, Monitor

SCRIPT = [("safe", 1), ("phone_right", 4)]
CONVERSIONS = {
    "bgr": cv2.COLOR_RGB2BGR,
    "bgrx": cv2.COLOR_RGB2BGRA,
    "yuv420": cv2.COLOR_RGB2YUV_I420,
}


def alerts(monitor, change, **options):
    events = [e for t, f in frames(SCRIPT) for e in monitor.update(change(f), 5000 + t, **options)]
    assert [event.ongoing for event in events] == [True]
    return told(monitor.close(), "alert")


@pytest.mark.parametrize("name", CONVERSIONS)
def test_pixel_formats(name):
    found = alerts(
        Monitor(ColourReader()), lambda f: cv2.cvtColor(f, CONVERSIONS[name]), pixel_format=name
    )
    assert found == [near("phone_right", 4, 5)]


def test_grey_frames_are_taken_and_a_wrong_shape_is_not():
    monitor = Monitor(ColourReader())
    monitor.update(np.zeros((48, 64), np.uint8), 0, pixel_format="grey")
    assert monitor.prediction.cannot_see == "dark"
    with pytest.raises(InputError, match="not a bgrx frame"):
        monitor.update(np.zeros((48, 64, 3), np.uint8), 1, pixel_format="bgrx")


def test_in_a_mirrored_cab_the_hand_nearer_the_camera_is_the_left():
    found = alerts(Monitor(ColourReader(), mirror=True), lambda f: f[:, ::-1])
    assert found == [near("phone_left", 4, 5)]


@pytest.mark.parametrize("region", [(128, 0, 128, 96), "0.5,0,0.5,1"])
def test_a_region_leaves_the_passenger_out(region):
    found = alerts(Monitor(ColourReader(), region=region), lambda f: np.hstack([f[..., ::-1], f]))
    assert found == [near("phone_right", 4, 5)]


def test_waiting_raises_no_signal_before_the_next_frame():
    monitor = Monitor(ColourReader())
    monitor.update(next(frames(SCRIPT))[1], 10)
    assert monitor.wait(11) == []
    assert [(event.label, event.ongoing) for event in monitor.wait(12.5)] == [("no_signal", True)]
