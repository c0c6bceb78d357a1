from collections import Counter

import pytest
from footage import ColourReader, film

from cabwatch import InputError, read_dataset
from cabwatch.data.footage import FrameExtractor, read_footage
from cabwatch.media.images import prepare, read_image

SCRIPT = [("safe", 10), ("phone_right", 4), ("safe", 12), ("phone_left", 4)]


def shown(frame):
    return ColourReader().predict(prepare(frame.path, ColourReader.size)).label


@pytest.mark.parametrize("most", [4, 20], ids=["by seeking", "by decoding"])
def test_long_footage_is_thinned_evenly(tmp_path, most):
    film(tmp_path / "card/a/1.mp4", [("phone_left", 30)], fps=2)
    film(tmp_path / "card/b/1.mp4", [("phone_right", 30)], fps=2)
    (tmp_path / "card/broken.mp4").write_text("no")
    footage = read_footage([tmp_path / "card"], FrameExtractor(tmp_path / "frames"), 1, most)
    assert Counter(map(shown, footage.frames)) == {"phone_left": most / 2, "phone_right": most / 2}
    assert [problem.file for problem in footage.problems] == [str(tmp_path / "card/broken.mp4")]


def test_a_short_recording_is_not_thinned_with_a_long_one(tmp_path):
    film(tmp_path / "card/drive.mp4", [("safe", 100)], fps=1)
    film(tmp_path / "card/acted.mp4", [("phone_right", 8)], fps=1)
    footage = read_footage([tmp_path / "card"], FrameExtractor(tmp_path / "frames"), 1, 18)
    assert Counter(map(shown, footage.frames)) == {"safe": 10, "phone_right": 8}


def test_a_region_is_cut_from_videos_and_images_alike(tmp_path):
    film(tmp_path / "a.mp4", [("safe", 1)])
    (whole,) = read_footage([tmp_path / "a.mp4"], FrameExtractor(tmp_path / "whole"), 1, 9).frames
    extractor = FrameExtractor(tmp_path / "cut", "0,0,64,48")
    frames = read_footage([tmp_path / "a.mp4", whole.path], extractor, 1, 9).frames
    assert [read_image(frame.path).shape for frame in frames] == [(48, 64, 3)] * 2


@pytest.mark.parametrize(("more", "safe_frames"), [("", 36), ("a.mp4,1,3,Safe driving", 3)])
def test_spans_give_frames_that_show_their_label(tmp_path, more, safe_frames):
    film(tmp_path / "a.mp4", SCRIPT)
    rows = f"video,start,end,label\na.mp4,10,14,phone_right\na.mp4,0:26,0:30,c4\n{more}"
    (tmp_path / "spans.csv").write_text(rows)
    dataset = read_dataset(tmp_path / "spans.csv", frames=tmp_path / "frames")
    assert all(frame.label.lower().startswith(shown(frame)) for frame in dataset.frames)
    counts = Counter(map(shown, dataset.frames))
    assert counts["safe"] == pytest.approx(safe_frames, abs=1)
    assert min(counts["phone_left"], counts["phone_right"]) >= 7


def test_a_bad_span_stops_it(tmp_path):
    (tmp_path / "spans.csv").write_text("video,start,end,label\na.mp4,14,10,drink")
    with pytest.raises(InputError, match="line 2"):
        read_dataset(tmp_path / "spans.csv")
