"""Stretches of one behaviour other than safe driving."""

from collections.abc import Mapping

from cabwatch.alerts.events import Event
from cabwatch.alerts.hysteresis import Hysteresis, Step
from cabwatch.alerts.settings import AlertSettings

_LEAD_TO_SWITCH = 0.5


class Activities:
    """Follows one unbroken stretch of sight."""

    def __init__(
        self, settings: AlertSettings, shortest: Mapping[str, float], t: float, binary: bool
    ) -> None:
        self._binary = binary
        self._smoothing, self._shortest = settings.smoothing, shortest
        self._busy = Hysteresis(settings.enter, settings.leave, settings.smoothing, t)
        self._smoothed = dict.fromkeys(shortest, 0.0)
        self._label: str | None = None
        self._start = self._last_led = t
        self._total, self._samples = 0.0, 0

    def update(self, step: Step, probabilities: Mapping[str, float]) -> list[Event]:
        smoothed, pull = self._smoothed, step.pull(self._smoothing)
        for name in smoothed:
            smoothed[name] += pull * (probabilities[name] - smoothed[name])
        self._busy.update(step, sum(probabilities[name] for name in smoothed))
        if not self._busy.on:
            return self.close(self._busy.since)

        events, best = [], max(smoothed, key=smoothed.__getitem__)
        if self._label is None:
            self._begin(best, self._busy.since)
        elif smoothed[best] > smoothed[self._label] + _LEAD_TO_SWITCH:
            boundary = min(step.t, self._last_led + step.elapsed / 2)
            events = self._end(boundary)
            self._begin(best, boundary)
        if self._label is not None and self._label == max(smoothed, key=probabilities.__getitem__):
            self._last_led = step.t
        if self._label is not None and self._busy.turning is None:
            self._total += probabilities[self._label]
            self._samples += 1
        return events

    def close(self, t: float) -> list[Event]:
        return self._end(min(t, self._busy.until(t)) if self._busy.on else t)

    def _begin(self, label: str, t: float) -> None:
        self._label, self._start, self._last_led = label, t, t
        self._total, self._samples = 0.0, 0

    def _end(self, t: float) -> list[Event]:
        label, self._label = self._label, None
        if label is None or t <= self._start or t - self._start < self._shortest[label] - 1e-6:
            return []
        confidence = None if self._binary else round(self._total / max(1, self._samples), 3)
        return [Event("activity", label, self._start, t, confidence=confidence)]
