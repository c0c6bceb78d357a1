import json
from collections import Counter

import pytest
import syndd
from footage import ColourReader

import cabwatch
from cabwatch.data.annotations import read_annotations
from cabwatch.data.syndd.recordings import find_videos, video_ids
from cabwatch.media.images import prepare
from cabwatch.media.video import Video


def test_the_real_annotations_are_accounted_for_row_by_row(real_data, run):
    found = json.loads(run("inspect", real_data / "syndd-annotations", "--json").stdout)
    assert (found["spans"], len(found["classes"]), len(found["drivers"])) == (1074, 18, 10)
    causes = Counter(problem["message"][:7] for problem in found["problems"])
    assert causes == {"no clas": 78, "the end": 3}
    assert len({(problem["file"], problem["line"]) for problem in found["problems"]}) == 81
    assert (found["videos"], found["absent_videos"]) == (60, 60)
    assert "38058" in found["drivers"]


@pytest.mark.parametrize("edition", [2022, 2023])
def test_frames_show_their_label_and_each_video_is_decoded_once(tmp_path, monkeypatch, edition):
    root, opened, real = syndd.make(tmp_path, edition), [], Video.open
    monkeypatch.setattr(Video, "open", lambda path, stream: opened.append(path) or real(path))
    data = cabwatch.read_dataset(root, rate=1)
    assert len(opened) == 3
    assert data.drivers == ("11", "12", "13")
    labels = [frame.label for frame in data.frames]
    assert Counter(labels) == {"safe": 12, "phone_right": 15, "phone_left": 18}
    assert [ColourReader().predict(prepare(f.path, (48, 64))).label for f in data.frames] == labels
    assert [problem.line for problem in data.problems] == [4] * 3

    assert cabwatch.read_dataset(root, view="Rear view").classes == ("safe",)
    with pytest.raises(cabwatch.InputError, match="no video of the right view"):
        cabwatch.read_dataset(root, view="right")


def test_a_class_number_means_what_its_edition_says(tmp_path):
    for name, text in (("old", syndd.OLD.replace(",2,", ",7,")), ("new", syndd.NEW)):
        (tmp_path / name).mkdir()
        text = text.replace("Class 2", "Class 7").format(driver=5)
        (tmp_path / name / "user_id_5.csv").write_text(text)
    assert "hair_makeup" in cabwatch.inspect(tmp_path / "old").classes
    assert "reach_behind" in cabwatch.inspect(tmp_path / "new").classes
    with pytest.raises(cabwatch.InputError, match="different editions"):
        cabwatch.inspect(tmp_path)
    (tmp_path / "old/user_id_6.csv").write_text(syndd.OLD.replace("End Time", ""))
    with pytest.raises(cabwatch.InputError, match=r"user_id_6\.csv: found no header"):
        cabwatch.inspect(tmp_path / "old")


def test_a_frame_in_two_spans_is_not_used_and_an_absent_video_is_reported(tmp_path):
    root = syndd.make(tmp_path, 2023, drivers=(11, 12))
    next(root.rglob("Dashboard_user_id_12*")).unlink()
    file = next(root.rglob("user_id_11.csv"))
    file.write_text(file.read_text().replace("0:00:04,0:00:09", "0:00:02,0:00:09"))
    assert any("overlaps line 2" in one.message for one in cabwatch.inspect(root).remarks)
    data = cabwatch.read_dataset(root, rate=1)
    assert Counter(frame.label for frame in data.frames)["safe"] == 2
    assert [ColourReader().predict(prepare(f.path, (48, 64))).label for f in data.frames] == [
        frame.label for frame in data.frames
    ]
    assert "12_3 is not there" in data.problems[0].message


def test_2024s_copied_names_names_without_user_and_mistyped_minutes(tmp_path):
    names = ("Dashboard_user_id", "Rear_view_user_id", "Right_side_window_id")
    for name in names:
        (tmp_path / f"{name}_11111_NoAudio_2.MP4").touch()
    (tmp_path / "user_id_11111.csv").write_text(
        "Filename,Camera View,Start Time,End Time,Label (Primary)\n"
        "Dashboard_user_id_11111_2,Dashboard,00:00:30,00:04:35,Class 1\n"
        ",Dashboard,00:00:40,00:01:00,Class 2\n"
        ",Dashboard,00:01:10,00:01:30,Class 3\n"
        "Dashboard_user_id_11111_2,Rearview,00:00:40,00:01:00,Class 2\n"
        ",,00:01:10,00:01:30,Class 3\n"
        "Right_side_window_id_11111_2,Rightside_window,00:00:40,00:01:00,Class 2\n"
    )
    read = read_annotations(tmp_path)
    videos = [span.video.name.removesuffix("_11111_NoAudio_2.MP4") for span in read.spans]
    assert videos == [names[0], names[0], names[1], names[1], names[2]]
    ((problem,), (remark,)) = read.problems, read.remarks
    assert (problem.line, "minute is probably mistyped" in problem.message) == (2, True)
    assert (remark.line, "from its column, rear" in remark.message) == (5, True)


def test_video_ids_come_from_the_challenges_list_if_it_is_there(tmp_path):
    names = [f"{view}_user_id_{n}_NoAudio_1.MP4" for n in (7, 8) for view in ("Dashboard", "Rear")]
    for name in names:
        (tmp_path / name).touch()
    videos = find_videos(tmp_path)
    assert {one.driver: n for one, n in video_ids(tmp_path, videos).items()} == {"7": 1, "8": 2}
    rows = f"video_id,video_files\n5,{names[0]},{names[1]}\n4,{names[3]},{names[2]}\n"
    (tmp_path / "video_ids.csv").write_text(rows)
    assert {one.driver: n for one, n in video_ids(tmp_path, videos).items()} == {"7": 5, "8": 4}
