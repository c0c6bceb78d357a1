"""Observations are stored once, and everything else is derived from them on every run."""

import json
import os
import shutil
import signal

import pytest
from fleets import alerts, drive
from footage import film, frames, near, spans_of, write
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import cabwatch
from cabwatch.watching import staging

CALL = [("safe", 4), ("phone_right", 8), ("safe", 4), ("phone_left", 2), ("safe", 6)]
SOON = cabwatch.AlertSettings(long_after=1)


@pytest.fixture(scope="module")
def counting(colours):
    """Counts its passes, and sends this process SIGINT at pass number `stop_at`."""
    model = cabwatch.load(colours, 1)
    predict, model.passes, model.stop_at = model.predict, 0, None

    def counted(frame):
        model.passes += 1
        if model.passes == model.stop_at:
            os.kill(os.getpid(), signal.SIGINT)
        return predict(frame)

    model.predict = counted
    return model


@pytest.fixture
def watch(counting, tmp_path, monkeypatch):
    monkeypatch.setattr("cabwatch.signals.skipping._LONGEST_REUSE", 0)  # A pass for every frame.

    def watch(alerts=None, stop_at=None, root=tmp_path, out="out", **options):
        counting.passes, counting.stop_at = 0, stop_at
        chosen = cabwatch.WatchSettings(alerts)
        return cabwatch.record(root / "card", counting, root / out, chosen, **options)

    return watch


def piece(path, script, start, end):
    own = [(t - start, pixels) for t, pixels in frames(script, fps=5) if start <= t + 1e-6 < end]
    return write(path, own, 5, metadata={"title": path.as_posix()})


def results(out):
    return {
        path.relative_to(out): path.read_text() if path.suffix in {".jsonl", ".csv"} else None
        for path in out.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(out).parts)
    }


def test_new_settings_a_late_speed_log_and_a_roster_need_no_pass(watch, counting, tmp_path):
    film(tmp_path / "card/a.mp4", CALL, 5)
    assert watch()[0].alerts == 1
    (done,) = watch(SOON)
    assert (done.alerts, done.skipped, counting.passes) == (2, False, 0)
    assert all((done.folder / event.picture).is_file() for event in done.events)
    (tmp_path / "card/a.csv").write_text(
        "time,speed_kmh\n" + "".join(f"{t},0\n" for t in range(14))
    )
    (tmp_path / "roster.csv").write_text("video,driver\na,anna\n")
    watch(SOON, roster=tmp_path / "roster.csv")
    assert (alerts(tmp_path / "out", "driver"), counting.passes) == ({"anna": 1}, 0)


def test_an_alert_spans_files_of_different_runs_and_is_given_once(watch, counting, tmp_path):
    heard = []
    for start, end in ((0, 6), (6, 20), (20, 24)):
        piece(tmp_path / f"card/20270104_0800{start:02}.mp4", CALL, start, end)
        (done,) = watch(on_event=lambda _, event: heard.append(event))
        assert counting.passes == 5 * (end - start)
    assert (
        spans_of(done.events, "alert") == spans_of(heard, "alert") == [near("phone_right", 7, 12)]
    )


def test_where_the_video_is_gone_events_are_still_derived_and_say_what_they_lack(watch, tmp_path):
    video = film(tmp_path / "card/a.mp4", [*CALL, ("phone_right", 0.4), ("safe", 3)], 5)
    (tmp_path / "card/a.csv").write_text(
        "time,speed_kmh\n" + "".join(f"{t},0\n" for t in range(14))
    )
    watch(clips=True)
    (tmp_path / "card/a.csv").unlink()
    drive(video, 0)
    watch(cabwatch.AlertSettings(long_after=1, smoothing=0), clips=True)
    *kept, new = cabwatch.read_events(tmp_path / "out/a/events.jsonl")
    assert spans_of(kept, "alert") == [near("phone_left", 17, 18)], "its speed log still counts"
    assert all((tmp_path / "out/a" / name).is_file() for e in kept for name in (e.picture, e.clip))
    assert (new.label, new.picture, "is gone" in new.note) == ("phone_right", None, True)


def test_a_new_event_gets_its_picture_from_the_video(watch, counting, tmp_path):
    film(tmp_path / "card/a.mp4", [("safe", 25), ("phone_left", 0.6), ("safe", 3)], 5)
    assert watch()[0].events == []
    (done,) = watch(cabwatch.AlertSettings(smoothing=0))
    assert counting.passes == 0
    assert [counting.predict(done.folder / e.picture).label for e in done.events] == ["phone_left"]


@pytest.mark.parametrize(
    ("corrected", "names"),
    [
        ("van1,ben,2027-01-04", {"ben": 1, "carl": 0}),
        ("van2,anna,2027-01-04", {"": 1, "anna": 0, "carl": 0}),
        ("van1,ben,2027-01-11", {"anna": 1, "ben": 0, "carl": 0}),
    ],
    ids=["another driver", "another van", "another week"],
)
def test_a_roster_corrects_footage_that_is_gone_if_it_is_about_that_day(
    watch, tmp_path, corrected, names
):
    old = drive(tmp_path / "card/van1/20270104_080000.mp4", 1)
    drive(tmp_path / "card/van1/20270105_080000.mp4", 0)
    for row in ("van1,anna,2027-01-04", corrected):
        (roster := tmp_path / "roster.csv").write_text(
            f"vehicle,driver,date\n{row}\nvan1,carl,2027-01-05"
        )
        watch(pattern="{vehicle}/*", roster=roster)
        old.unlink(missing_ok=True)
    assert alerts(tmp_path / "out", "driver") == names


def test_a_stopped_run_leaves_the_results_that_it_would_replace(watch, tmp_path):
    drive(tmp_path / "card/a.mp4", 2)
    watch(clips=True)
    before = results(tmp_path / "out")
    done = watch(SOON, stop_at=30, force=True)
    assert (done.stopped, done[0].alerts, results(tmp_path / "out")) == (True, 2, before)


def test_a_commit_that_was_killed_is_finished_by_the_next_run(watch, tmp_path, monkeypatch):
    gone = film(tmp_path / "card/a.mp4", CALL, 5)
    drive(tmp_path / "card/b.mp4", 1)
    watch()
    gone.unlink()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(staging, "walk", lambda _: 1 / 0)
        watch(SOON)
    watch(SOON)
    assert alerts(tmp_path / "out") == {"a": 2, "b": 1}


def test_deleting_a_drives_folder_drops_its_observations(watch, tmp_path):
    gone = film(tmp_path / "card/a.mp4", CALL, 5)
    drive(tmp_path / "card/b.mp4", 1)
    watch()
    gone.unlink()
    shutil.rmtree(tmp_path / "out/a")
    watch()
    stored, thumbnails = sorted((tmp_path / "out/.observations").iterdir())
    assert "thumbnails" in thumbnails.name
    assert (
        json.loads((tmp_path / "out/b/drive.json").read_text())["videos"][0]["digest"]
        in stored.name
    )
    stored.write_bytes(stored.read_bytes()[:-30])
    with pytest.raises(cabwatch.InputError, match="is damaged"):
        watch(SOON)
    assert alerts(tmp_path / "out") == {"b": 1}


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    return [piece(folder / f"{n}.mp4", CALL, 6 * (n % 4), 6 * (n % 4) + 6) for n in range(6)]


STEPS = st.tuples(st.sampled_from(["add", "add", "rename", "stop", "settings"]), st.integers(0, 5))


@settings(max_examples=20, phases=[Phase.generate])
@given(steps=st.lists(STEPS, min_size=3, max_size=8))
def test_any_order_of_runs_ends_as_one_fresh_run_does(tmp_path_factory, counting, pieces, steps):
    root, paths = tmp_path_factory.mktemp("runs"), {}

    def run(out, alerts=None, stop_at=None):
        counting.passes, counting.stop_at = 0, stop_at
        chosen = cabwatch.WatchSettings(alerts)
        cabwatch.record(root / "card", counting, root / out, chosen, pattern="{vehicle}/*")

    for what, number in steps:
        # Each van's files join into one drive, until a new name takes one out of it.
        usual = root / f"card/van{number // 4}/20270104_0800{6 * (number % 4):02}.mp4"
        if number not in paths:
            usual.parent.mkdir(parents=True, exist_ok=True)
            paths[number] = pieces[number].copy(usual)
        elif what == "rename":
            other = usual.with_stem(f"kept{number}") if paths[number] == usual else usual
            paths[number] = paths[number].rename(other)
        run("out", SOON if what == "settings" else None, 20 if what == "stop" else None)
    run("out")
    run("fresh")
    assert results(root / "out") == results(root / "fresh")
