import shutil

import pytest
from footage import film, write

import cabwatch
from cabwatch.drawing.drawn import draw_drive

SCRIPT = [("safe", 40), ("drink", 3), ("dark", 3), ("safe", 10), ("radio", 3)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("card") / "drive.mp4"
    return write(path, draw_drive(SCRIPT, driver=2, fps=2), fps=2)


def test_rare_behaviours_get_their_share_and_the_result_is_a_data_set(run, demo, video, tmp_path):
    out = tmp_path / "sample"
    done = run(
        "sample", video, "--model", demo.model, "--out", out, "--count", 12, without=("torch",)
    )
    assert done.returncode == 0
    assert "dark" in done.stderr
    found = cabwatch.inspect(out)
    assert found.frames == 12
    assert min(found.frames_by_class[name] for name in ("safe", "drink", "radio")) >= 3
    assert (out / "text_left").is_dir()


def test_a_short_distraction_in_a_long_video_is_searched_for(colours, tmp_path):
    video = film(tmp_path / "a.mp4", [("safe", 100), ("phone_right", 12), ("safe", 88)], fps=2)
    # Evenly spread, 30 frames would hold two of it.
    counts = cabwatch.sample(video, tmp_path / "sample", colours, count=14, max_frames=30)
    assert counts["phone_right"] >= 5


def test_frames_of_one_name_can_share_a_folder(model, drawn, tmp_path):
    cabwatch.sample(drawn, tmp_path / "sample", model, count=1000)
    assert len({path.name for path in (tmp_path / "sample").glob("*/*")}) == 40


def test_sorted_frames_are_lost_only_by_force_and_other_folders_never(model, drawn, tmp_path):
    out = tmp_path / "sample"
    cabwatch.sample(drawn, out, model, count=3)
    with pytest.raises(cabwatch.InputError, match="--force"):
        cabwatch.sample(drawn, out, model)
    assert sum(cabwatch.sample(drawn, out, model, count=5, force=True).values()) == 5
    for footage, place in [(out, drawn), (shutil.copytree(drawn, out / "mine"), out)]:
        with pytest.raises(cabwatch.InputError, match="Choose another"):
            cabwatch.sample(footage, place, model, force=True)
