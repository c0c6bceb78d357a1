"""Timestamped predictions in, events out."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cabwatch.errors import InputError
from cabwatch.monitor.activities import Activities
from cabwatch.monitor.alerts import Alerts
from cabwatch.monitor.events import Event
from cabwatch.monitor.latch import Latch, Step
from cabwatch.monitor.settings import AlertSettings
from cabwatch.runtime.recognizer import Prediction
from cabwatch.runtime.visibility import ADVICE

# Sight is lost after 0.8 s of bad frames, or when half are bad. 1.7 s of good ones restore it.
_BLIND = {"enter": 0.5, "leave": 0.25, "smoothing": 1.2}


class Policy:
    """Times count from 0, the first frame, and must not run backwards."""

    _alerts: Alerts
    _held: list[Event]

    def __init__(
        self, classes: Sequence[str], safe: str, settings: AlertSettings, quiet: Sequence[str] = ()
    ) -> None:
        self._settings = settings
        self._behaviours = [name for name in classes if name != safe]
        self._long_after = settings.alerting(classes, safe, quiet)
        self._t = 0.0
        self._unseen: Event | None = None
        self._restart(0.0)

    def update(self, t: float, seen: Prediction, speed_kmh: float | None = None) -> list[Event]:
        events = self.wait(t)
        if self._unseen and self._unseen.label == "no_signal":
            events += self._end_unseen(t)
            self._restart(t)
            self._t = t
        step = Step((self._t + t) / 2, t, t - self._t)
        self._t = t

        events += self._follow_sight(step, seen.cannot_see)
        if seen.cannot_see is None:
            self._held += self._activities.update(step, seen.probabilities)
            if speed_kmh is not None and speed_kmh < self._settings.min_speed_kmh:
                self._held += self._alerts.close(t)
                self._alerts = Alerts(self._settings, self._long_after, t)
            else:
                self._held += self._alerts.update(step, seen.probabilities)
        elif self._unseen:
            self._watch_from(t)
        # What good frames show during a `cannot_see` counts only if sight does come back.
        if self._unseen is None:
            events, self._held = events + self._held, []
        return [_rounded(event) for event in events]

    def wait(self, t: float) -> list[Event]:
        """Let time pass without a frame."""
        if not (math.isfinite(t) and t >= self._t):
            raise InputError(
                f"Time must not run backwards: {t:g} s came after {self._t:g} s. "
                "Pass the stream's timestamps, or time.monotonic()."
            )
        lost = self._unseen and self._unseen.label == "no_signal"
        if lost or t - self._t <= self._settings.max_gap:
            return []
        events = [*self._finish(self._t), self._begin_unseen("no_signal", self._t, t)]
        return [_rounded(event) for event in events]

    def close(self, t: float | None = None) -> list[Event]:
        """End whatever is open, at `t` or at the last frame."""
        t = self._t if t is None else t
        events = [*self.wait(t), *self._finish(t)]
        self._restart(t)
        self._t = t
        return [_rounded(event) for event in events]

    def _restart(self, t: float) -> None:
        self._blind = Latch(**_BLIND, t=t)
        self._reasons: Counter[str] = Counter()
        self._good_frames = 0
        self._watch_from(t)

    def _watch_from(self, t: float) -> None:
        self._held = []
        self._activities = Activities(self._settings, self._behaviours, t)
        self._alerts = Alerts(self._settings, self._long_after, t)

    def _follow_sight(self, step: Step, reason: str | None) -> list[Event]:
        changed = self._blind.update(step, reason is not None)
        self._good_frames += reason is None
        if reason:
            self._reasons[reason] += 1
        elif not self._blind.on and self._blind.turning is None:
            self._reasons.clear()
        if changed and self._blind.on:
            since = self._blind.since
            reason = self._reasons.most_common(1)[0][0]
            events = [*self._alerts.close(since), *self._activities.close(since)]
            return [*events, self._begin_unseen(reason, since, step.t)]
        if changed:
            return self._end_unseen(self._blind.since)
        return []

    def _finish(self, t: float) -> list[Event]:
        if self._unseen is None and self._reasons and not self._good_frames:
            # Too short for the latch, but nothing in it was seen: that must not read as safe.
            self._begin_unseen(self._reasons.most_common(1)[0][0], self._blind.since, t)
        return self._end_unseen(t) or [*self._alerts.close(t), *self._activities.close(t)]

    def _begin_unseen(self, reason: str, start: float, t: float) -> Event:
        self._unseen = Event("cannot_see", reason, start, t, True, message=ADVICE.get(reason))
        return self._unseen

    def _end_unseen(self, t: float) -> list[Event]:
        event, self._unseen = self._unseen, None
        if event is None:
            return []
        # Its first second may mislead: a hand over the lens is an odd view before it is a cover.
        reason = event.label
        if reason != "no_signal" and self._reasons:
            reason = self._reasons.most_common(1)[0][0]
        self._reasons.clear()
        return [replace(event, label=reason, end=t, ongoing=False, message=ADVICE.get(reason))]


def _rounded(event: Event) -> Event:
    since = None if event.since is None else round(event.since, 3)
    return replace(event, start=round(event.start, 3), end=round(event.end, 3), since=since)
