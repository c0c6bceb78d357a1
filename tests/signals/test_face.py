"""The face signals, on scripted landmarks. The frames are only there to pass the time."""

from dataclasses import replace

import numpy as np
import pytest
from footage import ColourReader, frames

from cabwatch import AlertSettings, Monitor
from cabwatch.perception.face import Face, Landmarks
from cabwatch.signals import descriptions, sentences
from cabwatch.signals.base import FrameState
from cabwatch.signals.recognizer import Classifier

FACE = Face(64, 40, 30)
ROAD = Landmarks(FACE, yaw=20, pitch=-10, eyes=0.3, mouth=0.05)
SHUT, DROWSY = replace(ROAD, eyes=0.05), replace(ROAD, eyes=0.18)
ASIDE, DOWN = replace(ROAD, yaw=-55), replace(ROAD, pitch=-28, eyes=0.1)
WIDE, LAUGH = replace(ROAD, mouth=0.7, eyes=0.05), replace(ROAD, mouth=0.5, eyes=0.1)


class Scripted:
    now = ROAD

    def detect(self, *_):
        return [FACE] if self.now else []

    def landmarks(self, *_):
        return self.now


@pytest.fixture
def siglip(monkeypatch):
    """Call it with the built-in checks that SigLIP is to say yes to. It returns the times asked."""

    def answer(*checks):
        every = descriptions.CHECKS
        directions = [sentences.direction(one, sentences.shipped()) for one in every]
        scores = [one.threshold + (2 if one in checks else -2) for one in every]
        embedding, asked = np.linalg.lstsq(np.stack(directions), scores)[0], []
        start = FrameState.__init__

        def with_siglip(self, pixels, t, **others):
            start(self, pixels, t, **others | {"embed": lambda *_: asked.append(t) or embedding})

        monkeypatch.setattr(FrameState, "__init__", with_siglip)
        return asked

    return answer


def watch(*script, settings=None, speed=None, is_student=False):
    model = Classifier(ColourReader())
    model.faces, model.follows_driver, model.fast = Scripted(), is_student, is_student
    monitor, events = Monitor(model, settings, face=True), []
    each = [pose for pose, seconds in script for _ in range(round(5 * seconds))]
    pictures = frames([("safe", len(each))])
    for number, (model.faces.now, (_, pixels)) in enumerate(zip(each, pictures, strict=False)):
        events += monitor.update(pixels, number / 5, speed_kmh=speed)
    return [event for event in events + monitor.close() if not event.ongoing]


def kinds(events):
    return sorted((event.kind, event.label) for event in events)


def test_shut_eyes_alert_sooner_than_looking_away():
    (eyes,), (head,) = (
        [e for e in watch((ROAD, 3), (pose, 5), (ROAD, 2)) if e.kind == "alert"]
        for pose in (SHUT, ASIDE)
    )
    assert (eyes.label, eyes.start) == ("eyes_closed", pytest.approx(5, abs=0.2))
    assert (head.label, head.start) == ("looking_away", pytest.approx(6, abs=0.2))


def test_a_fast_student_reads_a_calm_face_seldom_and_is_at_most_a_moment_late(monkeypatch):
    read = []
    monkeypatch.setattr(Scripted, "landmarks", lambda self, *_: read.append(self.now) or self.now)
    events = watch((ROAD, 12), (SHUT, 4), is_student=True)
    (alert,) = (event for event in events if event.kind == "alert")
    assert (alert.label, alert.start) == ("eyes_closed", pytest.approx(14, abs=0.5))
    assert read.count(ROAD) < 12 * 5 / 2


def test_a_blink_a_mirror_check_and_a_laugh_raise_nothing():
    assert watch((ROAD, 3), (SHUT, 0.4), (ROAD, 2), (ASIDE, 1.4), (ROAD, 2), (LAUGH, 4)) == []


def test_a_yawn_is_an_activity_and_its_shut_eyes_are_none():
    assert kinds(watch((ROAD, 2), (WIDE, 5))) == [("activity", "yawn")]


def test_the_settings_and_the_speed_limit_hold_for_the_face():
    script = (ROAD, 3), (SHUT, 1.2), (ROAD, 2), (SHUT, 3)
    assert kinds(watch(*script, speed=5)) == [("activity", "eyes_closed")]
    own = AlertSettings(behaviours={"eyes_closed": {"shortest": 1, "long_after": 4}})
    assert kinds(watch(*script, settings=own)) == [("activity", "eyes_closed")] * 2


@pytest.mark.parametrize("yaw", [-60, 0, 45])
def test_forward_is_learnt_whatever_the_first_frame_shows(yaw):
    forward, turned = replace(ROAD, yaw=yaw), replace(ROAD, yaw=yaw + (50 if yaw < 0 else -50))
    events = watch((turned, 0.6), (forward, 20), (turned, 4), (forward, 2))
    assert [e.onset for e in events if e.onset > 8] == [pytest.approx(20.5, abs=0.3)] * 2
    assert all(event.end < 8 for event in events if event.onset <= 8)


def test_siglip_is_asked_only_about_what_lasts(siglip):
    asked = siglip(descriptions.EYES_CLOSED)
    events = watch((ROAD, 3), (SHUT, 0.4), (ROAD, 3), (DROWSY, 4))
    assert kinds(events) == [("activity", "eyes_closed"), ("alert", "eyes_closed")]
    assert min(asked) > 6.4
    assert len(asked) == 2


@pytest.mark.parametrize("checks", [(), (descriptions.EYES_CLOSED, descriptions.DARK_GLASSES)])
def test_a_squint_or_dark_glasses_are_not_shut_eyes(siglip, checks):
    siglip(*checks)
    assert watch((ROAD, 3), (SHUT, 6)) == []


def test_lids_that_drop_with_the_head_are_a_glance_down(siglip):
    siglip(descriptions.EYES_CLOSED)
    events = watch((ROAD, 3), (DOWN, 4.4), (ROAD, 2))
    assert kinds(events) == [("activity", "looking_away"), ("alert", "looking_away")]


@pytest.mark.parametrize("is_turned", [True, False])
def test_a_lost_face_is_looking_away_only_if_it_was_turned(siglip, is_turned):
    siglip(*[descriptions.TURNED_AWAY] * is_turned)
    labels = {event.label for event in watch((ROAD, 3), (None, 4), (ROAD, 2))}
    assert labels == ({"looking_away"} if is_turned else set())
