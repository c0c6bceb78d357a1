from itertools import pairwise

import pytest
from footage import near, showing, spans_of
from hypothesis import given
from hypothesis import strategies as st

from cabwatch import AlertSettings, InputError
from cabwatch.alerts.observation import Observation, SignalSpec
from cabwatch.alerts.policy import Policy

CLASSES = ("safe", "radio", "text", "talk_passenger")
MODEL = SignalSpec("model", CLASSES, "safe")
RATES = pytest.mark.parametrize("fps", [5, 29.97, 60])


def drive(fps, *script, speed=None, waits=(), **settings):
    """Steps are a class, a reason not to see, or `gap`, each with its seconds."""
    policy, events = Policy([MODEL], AlertSettings(**settings)), []
    length = sum(seconds for _, seconds in script)
    for t in (index / fps for index in range(int(length * fps))):
        for moment in sorted(wait for wait in waits if max(0, t - 0.99 / fps) <= wait < t):
            events += policy.wait(moment)
        if (what := showing(script, t)) != "gap":
            label, reason = (what, None) if what in CLASSES else ("safe", what)
            scores = {name: 0.97 if name == label else 0.01 for name in CLASSES}
            events += policy.update(Observation(t, {"model": scores}, reason), speed and speed(t))
    return events + policy.close(length)


def rules(events):
    return [event.rule for event in events if event.kind == "alert" and not event.ongoing]


@RATES
def test_a_glance_at_the_radio_is_an_activity_and_no_alert(fps):
    events = drive(fps, ("safe", 10), ("radio", 2.7), ("safe", 10))
    assert spans_of(events, "activity") == [near("radio", 10, 12.7)]
    assert rules(events) == []


@RATES
def test_texting_alerts_at_three_seconds_and_rises_at_five_and_eight(fps):
    events = drive(fps, ("safe", 10), ("text", 12), ("safe", 5))
    notices = [(event.level, event.start, event.end) for event in events if event.ongoing]
    assert notices == [near(1, 13, 13), near(2, 13, 15), near(3, 13, 18)]
    assert spans_of(events, "alert") == [near("text", 13, 22)]
    assert rules(events) == ["long"]


@RATES
def test_one_wrong_frame_neither_starts_nor_breaks_a_distraction(fps):
    events = drive(
        fps, ("safe", 3), ("text", 0.2), ("safe", 3.8), ("text", 2), ("safe", 0.2), ("text", 3)
    )
    assert spans_of(events, "activity") == [near("text", 7, 12.2)]
    assert spans_of(events, "alert") == [near("text", 10, 12.2)]


@RATES
def test_going_from_one_distraction_to_another_is_unbroken(fps):
    events = drive(fps, ("safe", 2), ("radio", 2), ("text", 4), ("safe", 2))
    assert spans_of(events, "activity") == [near("radio", 2, 4), near("text", 4, 8)]
    assert [start for _, start, _ in spans_of(events, "alert")] == [pytest.approx(5, abs=0.3)]


@RATES
@pytest.mark.parametrize("attention", [0.7, 1, 1.7])
def test_many_short_glances_add_up(fps, attention):
    events = drive(fps, *[("text", 2.2), ("safe", attention)] * 6, ("safe", 5))
    period = 2.2 + attention
    assert spans_of(events, "alert") == [
        near("text", 4 * period + 1.2, 5 * period + 2.2, within=0.5)
    ]
    assert rules(events) == ["accumulated"]


@RATES
def test_two_seconds_of_attention_start_the_count_again(fps):
    assert rules(drive(fps, *[("text", 2.5), ("safe", 2.3)] * 12)) == []


def test_glances_older_than_the_window_do_not_count():
    script = [("text", 1), ("safe", 3)] * 20
    assert rules(drive(10, *script, reset_after=5)) == []
    assert rules(drive(10, *script, reset_after=5, accumulated_within=60)) == ["accumulated"]


def test_behaviours_have_their_own_settings():
    talking = ("talk_passenger", 20)
    assert spans_of(drive(10, talking), "activity") == [near("talk_passenger", 0, 20)]
    assert rules(drive(10, talking)) == []
    late = {"talk_passenger": {"long_after": 15}}
    assert spans_of(drive(10, talking, behaviours=late), "alert") == [
        near("talk_passenger", 15, 20)
    ]
    assert rules(drive(10, ("radio", 9), behaviours={"Radio": {"alert": False}})) == []


def test_a_slow_vehicle_silences_alerts_and_an_unknown_speed_does_not():
    assert rules(drive(10, ("text", 9), speed=lambda t: 19.0)) == []
    assert rules(drive(10, ("text", 9), speed=lambda t: None)) == ["long"]
    assert rules(drive(10, ("text", 9), speed=lambda t: float("nan"))) == ["long"]
    pulling_away = drive(10, ("text", 12), speed=lambda t: 0.0 if t < 5 else 40.0)
    assert spans_of(pulling_away, "alert") == [near("text", 8, 12)]


@RATES
def test_a_covered_lens_ends_an_alert_and_is_not_safe(fps):
    events = drive(fps, ("text", 5), ("covered", 4), ("safe", 3))
    assert spans_of(events, "alert") == [near("text", 3, 5)]
    assert spans_of(events, "cannot_see") == [near("covered", 5, 9)]
    (notice,) = (event for event in events if event.kind == "cannot_see" and event.ongoing)
    assert notice.end < 6.5
    assert "lens" in notice.message


def test_a_view_that_is_bad_half_the_time_is_not_seen():
    events = drive(10, *[("unfamiliar", 0.3), ("text", 0.2)] * 40)
    assert sum(end - start for _, start, end in spans_of(events, "cannot_see")) > 18


def test_a_shadow_passing_is_not_reported():
    events = drive(10, ("text", 2), ("dark", 0.3), ("text", 3))
    assert spans_of(events, "cannot_see") == []
    assert rules(events) == ["long"]


def test_a_gap_is_no_signal_and_no_alert_spans_it():
    events = drive(10, ("text", 2), ("gap", 5), ("text", 2))
    assert spans_of(events, "cannot_see") == [near("no_signal", 2, 7)]
    assert rules(events) == []


def test_even_a_moment_of_nothing_but_darkness_is_reported():
    assert spans_of(drive(10, ("dark", 0.5)), "cannot_see") == [near("dark", 0, 0.5)]


def test_a_slow_signal_of_its_own_neither_hides_a_distraction_nor_breaks_with_it():
    policy, events = Policy([MODEL, SignalSpec("belt", ("no_belt",), rate=1)], AlertSettings()), []
    for frame in range(200):
        label = "text" if 50 <= frame < 120 else "safe"
        scores = {"model": {name: float(name == label) for name in CLASSES}}
        scores |= {} if frame % 10 else {"belt": {"no_belt": 1.0}}
        events += policy.update(Observation(frame / 10, scores))
    events += policy.close(20)
    assert spans_of(events, "activity") == [near("text", 5, 12), near("no_belt", 0, 20)]
    assert spans_of(events, "alert") == [near("text", 8, 12), near("no_belt", 3, 20)]


def test_time_may_not_run_backwards():
    policy = Policy([MODEL], AlertSettings())
    policy.update(Observation(1, {}))
    with pytest.raises(InputError, match="backwards"):
        policy.update(Observation(0.5, {}))


STEPS = st.tuples(st.sampled_from([*CLASSES, "text", "dark", "gap"]), st.floats(0.1, 6))


@given(script=st.lists(STEPS, min_size=1, max_size=25), fps=st.sampled_from([2, 5, 30]))
def test_events_never_overlap_or_run_backwards(script, fps):
    events = drive(fps, *script)
    length = sum(seconds for _, seconds in script)
    for kind in ("alert", "activity"):
        spans = sorted(span[1:] for span in spans_of(events, kind) + spans_of(events, "cannot_see"))
        assert all(0 <= start <= end <= length + 1e-3 for start, end in spans)
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
    begun = {(event.kind, event.start) for event in events if event.ongoing}
    assert begun == {(e.kind, e.start) for e in events if e.kind != "activity" and not e.ongoing}


# Whole seconds but for the 3 s of the long rule, so that no length is within a frame of a limit.
CLEAR = st.tuples(st.sampled_from(["radio", "text", "dark"]), st.sampled_from([2, 4, 7, 13]))


@given(steps=st.lists(CLEAR, min_size=1, max_size=5), fps=st.floats(5, 60))
def test_events_do_not_depend_on_the_frame_rate(steps, fps):
    script = [one for step in steps for one in (("safe", 5), step)] + [("safe", 5)]
    found, finest = drive(fps, *script), drive(100, *script)
    for kind in ("alert", "activity", "cannot_see"):
        assert spans_of(found, kind) == [near(*event, 0.45) for event in spans_of(finest, kind)]


@given(script=st.lists(STEPS, min_size=1, max_size=15), waits=st.lists(st.floats(0, 90)))
def test_finished_events_do_not_depend_on_how_often_the_caller_waits(script, waits):
    def finished(events):
        return [event for event in events if not event.ongoing]

    assert finished(drive(10, *script, waits=waits)) == finished(drive(10, *script))


@pytest.mark.parametrize(("binary", "confidence"), [(False, 1), (True, None)])
def test_a_yes_or_no_is_not_reported_as_certainty(binary, confidence):
    policy = Policy([SignalSpec("mouth", ("yawn",), binary=binary)], AlertSettings())
    for step in range(10):
        policy.update(Observation(step / 5, {"mouth": {"yawn": 1.0}}), None)
    assert [event.confidence for event in policy.close(2)] == [confidence]
