import os

import av
import numpy as np
import pytest
from av.video.reformatter import VideoReformatter
from footage import ColourReader, film, frame, frames, near, spans_of

import cabwatch
from cabwatch.media.colour import frame_to_rgb
from cabwatch.media.images import encode_jpeg, prepare
from cabwatch.media.video import Video

CALL = [("safe", 1), ("phone_right", 4), ("safe", 1)]
UPRIGHT = frame("phone_right")


def read_back(path, stored, set_up):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10)
        stream.cctx.height, stream.cctx.width = stored.shape[:2]
        set_up(stream)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(stored.copy(), "rgb24")))
        container.mux(stream.encode(None))
    with Video.open(path) as video:
        return next(video.pictures())


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", ["hflip", "vflip"])
def test_a_flip_in_the_display_matrix_is_applied(tmp_path, degrees, flip):
    stored = np.rot90(np.flip(UPRIGHT, int(flip == "hflip")), -degrees // 90)
    picture = read_back(
        tmp_path / "a.mp4", stored, lambda s: s.set_display_rotation(degrees, **{flip: True})
    )
    assert np.abs(picture.rgb() - UPRIGHT.astype(int)).mean() < 5


def test_anamorphic_pixels_are_made_square(tmp_path):
    picture = read_back(
        tmp_path / "a.mp4", UPRIGHT[:, ::2], lambda s: setattr(s.cctx, "sample_aspect_ratio", 2)
    )
    assert picture.size == picture.rgb().shape[:2] == (96, 128)


@pytest.mark.parametrize(
    ("tags", "stored", "shown"),
    [
        ({"colorspace": 8}, (100, 128, 178), (150, 100, 50)),
        ({"colorspace": 10}, (126, 128, 128), (128, 128, 128)),
        # The 18% grey of ITU-R BT.2408, at 38% of the signal, is 26 nits.
        ({"colorspace": 9, "color_trc": 16}, (99, 128, 128), (108, 108, 108)),
        ({"colorspace": 9, "color_trc": 18}, (99, 128, 128), (108, 108, 108)),
    ],
    ids=["YCgCo", "constant luminance", "PQ", "HLG"],
)
def test_unusual_colours_are_converted(tags, stored, shown):
    planes = np.array(stored, np.uint8)[:, None, None].repeat(16, 1).repeat(16, 2)
    picture = av.VideoFrame.from_ndarray(planes, "yuv444p")
    for name, value in tags.items():
        setattr(picture, name, value)
    assert frame_to_rgb(picture, VideoReformatter(), (8, 8))[4, 4] == pytest.approx(shown, abs=4)


@pytest.mark.parametrize(
    ("layout", "tags"),
    [("yuv420p", {"colorspace": 1}), ("yuv420p", {"color_range": 2}), ("yuvj420p", {})],
)
def test_a_large_frame_keeps_its_colours_when_it_is_shrunk(layout, tags):
    """The width is no multiple of 32, so each row has padding."""
    picture = av.VideoFrame.from_ndarray(frame("phone_right", size=(240, 330))).reformat(
        format=layout
    )
    for name, value in tags.items():
        setattr(picture, name, value)
    whole = frame_to_rgb(picture, VideoReformatter(), (330, 240))
    small = frame_to_rgb(picture, VideoReformatter(), (44, 32))
    assert small[4, [4, -1]] == pytest.approx(whole[30, [30, -1]], abs=3)


def test_a_raw_stream_says_which_rate_it_assumes_and_takes_another(tmp_path, caplog):
    (path := tmp_path / "a.mjpeg").write_bytes(b"".join(encode_jpeg(f) for _, f in frames(CALL)))
    assert spans_of(cabwatch.watch(path, ColourReader()), "alert") == []
    assert "--fps" in caplog.text
    events = cabwatch.watch(path, ColourReader(), fps=10)
    assert spans_of(events, "alert") == [near("phone_right", 4, 5)]


def test_timestamps_that_start_again_add_no_time(colours, tmp_path):
    parts = (
        film(tmp_path / "1.ts", [("safe", 12)], 5, first=100),
        film(tmp_path / "2.ts", CALL, 5),
    )
    (path := tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    (done,) = cabwatch.record(path, colours, tmp_path / "out", clips=True)
    assert (done.summary.duration, done.unseen) == (pytest.approx(18, abs=0.3), 0)
    assert spans_of(done.events, "alert") == [near("phone_right", 16, 17)]
    with Video.open(done.folder / done.events[0].clip) as clip:
        shown = [ColourReader().predict(prepare(p.rgb(), (48, 64))).label for p in clip.pictures(1)]
    assert (shown[0], shown[3]) == ("safe", "phone_right")


def test_a_name_that_is_not_utf8_stops_nothing(colours, tmp_path):
    film(tmp_path / "card" / os.fsdecode(b"k\xf6ln/f\xe4hrt.mp4"), CALL, 5)
    for _ in range(2):
        (done,) = cabwatch.record(tmp_path / "card", colours, tmp_path / "o", pattern="{vehicle}/*")
        assert {event.file for event in done.events} == {"f\\xe4hrt.mp4"}
    assert done.skipped
    assert "k\\xf6ln" in (tmp_path / "o/fleet.csv").read_text()
