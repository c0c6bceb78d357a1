"""Observations in, events out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cabwatch.alerts.activities import Activities
from cabwatch.alerts.events import Event
from cabwatch.alerts.hysteresis import Hysteresis, Step
from cabwatch.alerts.observation import ADVICE, Observation, Scores, SignalSpec
from cabwatch.alerts.rules import Alerts
from cabwatch.alerts.settings import AlertSettings
from cabwatch.errors import InputError

# Sight is lost after 0.8 s of bad frames, or when half are bad. 1.7 s of good ones restore it.
_LOST_SIGHT = {"enter": 0.5, "leave": 0.25, "smoothing": 1.2}


class _SignalRules:
    """The activities and alerts of one signal, over one unbroken stretch of sight."""

    def __init__(
        self, signal: SignalSpec, settings: AlertSettings, alerting: Mapping[str, float], t: float
    ) -> None:
        self._settings, self.last_seen = settings, t
        self._long_after = {name: alerting[name] for name in signal.labels if name in alerting}
        self._shortest, self._binary = settings.reported(signal), signal.binary
        self._restart(t)

    def _restart(self, t: float) -> None:
        self._activities = Activities(self._settings, self._shortest, t, self._binary)
        self._alerts = Alerts(self._settings, self._long_after, t)

    def update(self, t: float, scores: Scores, speed_kmh: float | None) -> list[Event]:
        step, self.last_seen = Step.between(self.last_seen, t), t
        if not scores:
            events = self.close(step.edge)
            self._restart(t)
            return events
        events = self._activities.update(step, scores)
        if speed_kmh is not None and speed_kmh < self._settings.min_speed_kmh:
            events += self._alerts.close(t)
            self._alerts = Alerts(self._settings, self._long_after, t)
            return events
        return events + self._alerts.update(step, scores)

    def close(self, t: float) -> list[Event]:
        return [*self._alerts.close(t), *self._activities.close(t)]


class Policy:
    """Times count from 0, the first frame, and must not run backwards."""

    _held: list[Event]

    def __init__(self, signals: Sequence[SignalSpec], settings: AlertSettings) -> None:
        self._signals, self._settings = signals, settings
        self._alerting = settings.alerting(signals)
        self._t = 0.0
        self._unseen: Event | None = None
        self._restart(0.0)

    def update(self, observation: Observation, speed_kmh: float | None = None) -> list[Event]:
        events = self.wait(t := observation.t)
        if self._unseen and self._unseen.label == "no_signal":
            events += self._end_unseen(t)
            self._restart(t)
            self._t = t
        step, self._t = Step.between(self._t, t), t

        events += self._follow_sight(step, observation.cannot_see)
        if observation.cannot_see is None:
            for name, scores in observation.scores.items():
                self._held += self._rules[name].update(t, scores, speed_kmh)
        elif self._unseen:
            self._watch_from(t)
        else:  # A bad frame counts neither way.
            for rules in self._rules.values():
                rules.last_seen = t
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
        self._blind = Hysteresis(**_LOST_SIGHT, t=t)
        self._reasons: Counter[str] = Counter()
        self._good_frames = 0
        self._watch_from(t)

    def _watch_from(self, t: float) -> None:
        self._held = []
        self._rules = {
            signal.name: _SignalRules(signal, self._settings, self._alerting, t)
            for signal in self._signals
        }

    def _close_rules(self, t: float) -> list[Event]:
        return [event for rules in self._rules.values() for event in rules.close(t)]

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
            return [*self._close_rules(since), self._begin_unseen(reason, since, step.t)]
        if changed:
            return self._end_unseen(self._blind.since)
        return []

    def _finish(self, t: float) -> list[Event]:
        if self._unseen is None and self._reasons and not self._good_frames:
            # Too short for the hysteresis, but nothing in it was seen: that must not read as safe.
            self._begin_unseen(self._reasons.most_common(1)[0][0], self._blind.since, t)
        return self._end_unseen(t) or self._close_rules(t)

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
