import shutil

import pytest

import cabwatch
from cabwatch.behaviours import STATE_FARM


def rearranged(drawn, place):
    """A copy of the data set with each frame at `place(driver, label, code)`."""
    root = drawn.with_name("arranged")
    for path in drawn.glob("*/*/*.jpg"):
        driver, label = path.parts[-3:-1]
        target = root / place(driver, label, f"c{STATE_FARM.index(label)}")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    return root


@pytest.mark.parametrize(
    ("place", "drivers", "parts"),
    [
        (lambda d, label, c: f"{d}/{label}/é.JPG", 4, set()),
        (lambda d, label, c: f"{c}/{d}/1.jpg", 4, set()),
        (lambda d, label, c: f"{c}/{d}.jpg", 0, set()),
        (
            lambda d, label, c: f"{'val' if '3' in d else 'train'}/{label}/{d}.jpg",
            0,
            {"validation"},
        ),
        (
            lambda d, label, c: f"Camera 1/{'test' if '3' in d else 'train'}/{c}/{d}.jpg",
            0,
            {"test"},
        ),
    ],
    ids=["drivers", "class first", "codes", "ultralytics", "auc"],
)
def test_folder_layouts(drawn, place, drivers, parts):
    data = cabwatch.read_dataset(rearranged(drawn, place))
    assert (len(data), data.classes, len(data.drivers)) == (40, STATE_FARM, drivers)
    assert {frame.part for frame in data.frames} - {None, "train"} == parts


def test_state_farm_with_a_list_that_names_absent_files(drawn):
    root = rearranged(drawn, lambda d, label, c: f"imgs/train/{c}/{d}{c}.jpg")
    rows = [f"p{d},c{c},driver_0{d}c{c}.jpg" for d in range(6) for c in range(10)]
    (root / "driver_imgs_list.csv").write_text("\n".join(["subject,classname,img", *rows]))
    (root / "sample_submission.csv").write_text("img,c0,c1\na.jpg,0.1,0.1")
    data = cabwatch.read_dataset(root)
    assert (len(data), data.classes, data.drivers) == (40, STATE_FARM, ("p0", "p1", "p2", "p3"))
    (problem,) = data.problems
    assert problem.line == 42
    assert "19 more" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "file,label,driver\n{a},safe,7\n{b},drink,7\n",
        "\ufeffFile;Label;Driver\r\n{a};Safe;007\r\n;;\r\n\r\n{b}; DRINK ;7\r\n",
        'Our frames, March\n\nnotes\tDriver ID\tClass\tImage path\nx\t7\tc0\t"{a}"\n\t7\tc6\t{b}',
        "sep=;\nfile;label;driver\n# checked\n{a};safe;7\nfile;label;driver\n{b};drink;7",
    ],
)
def test_a_list_as_people_save_it(drawn, text):
    text = text.format(a="driver_00/safe/000.jpg", b=r"driver_00\drink\000.JPG")
    (drawn / "list.csv").write_bytes(text.encode())
    data = cabwatch.read_dataset(drawn)
    assert [(f.path.parent.name, f.label) for f in data.frames] == [("safe",) * 2, ("drink",) * 2]
    assert (len(data.drivers), data.problems) == (1, ())


def test_bad_rows_are_named_by_line_and_the_rest_kept(drawn):
    (drawn / "list.csv").write_text(
        "file,label,driver\n"
        "driver_00/safe/000.jpg,safe,a\n"
        "driver_00/drink/000.jpg,,a\n"
        "driver_01/safe/000.jpg,safe,b\n"
        "driver_01/safe/000.jpg,drink,b\n"
        "000.jpg,radio,c\n"
    )
    data = cabwatch.read_dataset(drawn / "list.csv")
    assert (len(data), [problem.line for problem in data.problems]) == (1, [3, 5, 6])


def test_a_list_without_its_columns_says_which_it_needs(tmp_path):
    (tmp_path / "list.csv").write_text("a,b\n1,2")
    with pytest.raises(cabwatch.InputError, match="file, label"):
        cabwatch.read_dataset(tmp_path / "list.csv")


def test_inspect_finds_bad_files_and_leaks(drawn):
    safe = drawn / "driver_00/safe"
    (safe / "Thumbs.db").write_bytes(b"\0")
    (safe / "empty.jpg").touch()
    (safe / "cut.jpg").write_bytes((safe / "000.jpg").read_bytes()[:3000])
    shutil.copy(safe / "000.jpg", drawn / "driver_01/safe/copy.jpg")
    found = cabwatch.inspect(drawn)
    causes = {problem.file.split("/")[-1]: problem.message for problem in found.problems}
    assert found.frames == 41
    assert "not an image" in causes["Thumbs.db"]
    assert "empty" in causes["empty.jpg"]
    assert "truncated" in causes["cut.jpg"]
    assert "leak" in causes["copy.jpg"]


def test_real_state_farm(real_data):
    found = cabwatch.inspect(real_data / "statefarm")
    assert (found.frames, found.classes, len(found.drivers)) == (3800, STATE_FARM, 20)
    assert found.problems == ()


def test_drivface_is_read_with_its_names_that_end_in_a_space(drawn, tmp_path):
    (folder := tmp_path / "gaze" / "DrivImages").mkdir(parents=True)
    rows = ["fileName,subject,imgNum,label,ang"]
    for number, (driver, gaze) in enumerate([(1, 2), (1, 1), (2, 3), (2, 7)]):
        (folder / f"Driv_{number}_f .jpg").write_bytes(next(drawn.rglob("*.jpg")).read_bytes())
        rows.append(f"Driv_{number}_f ,{driver},{number},{gaze},0")
    (folder.parent / "drivPoints.txt").write_text("\n".join(rows))
    data = cabwatch.read_dataset(folder.parent)
    read = [(frame.driver, frame.label) for frame in data.frames]
    assert read == [("1", "safe"), ("1", "look_right"), ("2", "look_left")]
    assert [problem.line for problem in data.problems] == [5]


def test_the_real_drivface(real_data):
    data = cabwatch.read_dataset(real_data / "drivface")
    assert (len(data), len(data.drivers), data.problems) == (606, 4, ())
    assert sum(frame.label == "safe" for frame in data.frames) == 546
