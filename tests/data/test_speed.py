from datetime import UTC, datetime

import pytest

from cabwatch import InputError
from cabwatch.data.speed import find_speed_log
from cabwatch.data.tables import parse_seconds


@pytest.fixture
def log(tmp_path):
    def log(text, suffix=".csv", clock=None):
        (tmp_path / f"drive{suffix}").write_text(text)
        return find_speed_log(tmp_path / "drive.mp4", 120, clock)

    return log


@pytest.mark.parametrize(
    "text",
    [
        "time,speed_kmh\n0,0\n2,72",
        "Trip 4\nTime (s);Speed (km/h)\n0,0;0,0\n\n2,0;72,0",
        "t,speed [m/s]\n0:00,0\n0:02,20",
        "time_ms,speed_mph\n0,0\n2000,44.74",
        "timestamp,speed,unit\n2026-03-01T10:00:00Z,0,kn\n2026-03-01T10:00:02Z,38.88,kn",
        "time,speed\n10:00:02,72 km/h\n10:00:00,0 km/h",
    ],
)
def test_speeds_in_any_stated_unit(log, text):
    assert log(text).at(1) == pytest.approx(36, abs=0.1)


def test_a_speed_without_a_unit_is_not_guessed(log):
    with pytest.raises(InputError, match=r"line 2.*unit.*speed_kmh"):
        log("time,speed\n0,15")


def test_an_unquoted_decimal_comma_is_not_misread(log):
    with pytest.raises(InputError, match="line 2: it has more cells"):
        log("time,speed_kmh\n0,5,60,5")


def test_an_ambiguous_date_is_not_guessed(log):
    with pytest.raises(InputError, match="ambiguous"):
        log("time,speed_kmh\n01/02/2026 10:00:00,15")


def test_speed_is_unknown_outside_the_log_and_in_its_gaps(log):
    speeds = log("time,speed_kmh\n5,0\n6,0\n60,0\n61,N/A\n62,-1\n63,0")
    assert [speeds.at(t) for t in (0, 5.5, 30, 61.5, 62.5, 70)] == [None, 0, None, None, None, None]


def test_another_table_beside_a_video_is_not_a_speed_log(log):
    assert log("video,start,end,label\na.mp4,1,2,drink") is None


def track(extra):
    points = (
        f'<trkpt lat="{48 + second * 1e-4}" lon="11"><time>2026-03-01T09:00:1{second}Z</time>'
        f"{extra}</trkpt>"
        for second in range(5)
    )
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'


def test_gpx_speed_is_stated_or_comes_from_positions(log):
    assert log(track("<extensions><speed>5</speed></extensions>"), ".gpx").at(2) == 18
    assert log(track(""), ".gpx").at(2) == pytest.approx(40, abs=0.1)


def test_a_late_gps_fix_is_placed_by_the_cameras_local_clock(log):
    speeds = log(track(""), ".gpx", clock=datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp())
    assert speeds.times[0] == 10


@pytest.mark.parametrize(
    "cell", ["83.5", "83,5", "\uff18\uff13\uff0e\uff15", "83.5 s", "1:23.5", "00:01:23,500"]
)
def test_time_spellings(cell):
    assert parse_seconds(cell) == 83.5


@pytest.mark.parametrize("cell", ["", "soon", "-1", "1:75", "nan", "1:2:3:4"])
def test_what_is_not_a_time(cell):
    with pytest.raises(ValueError, match="not a time"):
        parse_seconds(cell)
