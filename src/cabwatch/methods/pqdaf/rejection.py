"""Rejection sampling: generating frames of each class until enough have passed the filter."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cabwatch.cache import CACHE, cached_map, content_key
from cabwatch.data.dataset import Frame
from cabwatch.methods.pqdaf.filtering import Filter
from cabwatch.methods.pqdaf.requests import Request, Requests
from cabwatch.methods.pqdaf.scoring import Scorer
from cabwatch.progress import progress

_BATCH = 8
_MOST_TRIES = 4
"""For each frame that is wanted."""
_ENOUGH_TO_JUDGE, LEAST_SHARE = 60, 0.1
_CANDIDATES = 2
"""For each frame that is wanted, where each class has its own threshold."""


@dataclass(frozen=True)
class Sample:
    request: Request
    score: float | None
    kept: bool

    @property
    def frame(self) -> Frame:
        return Frame(self.request.path, self.request.pose.label, self.request.source.driver)


@dataclass(frozen=True)
class Samples:
    wanted: dict[str, int]
    tried: list[Sample]
    real: int
    """How many real frames they were made from."""

    @property
    def kept(self) -> list[Sample]:
        return [one for one in self.tried if one.kept]

    @property
    def ratio(self) -> float:
        """That which was reached."""
        return len(self.kept) / self.real

    @property
    def failed(self) -> bool:
        return len(self.kept) < LEAST_SHARE * len(self.tried)


def rejection_sample(requests: Requests, ratio: float, how: Filter) -> Samples:
    """About `ratio` frames for each real one of each class, if as many pass."""
    counts = Counter(frame.label for frame in requests.frames)
    wanted = {label: max(1, round(ratio * count)) for label, count in counts.items()}
    if how.scorer and how.threshold is None:
        asked = {label: _CANDIDATES * count for label, count in wanted.items()}
        tried = _best(_sample(requests, asked, how), wanted)
    else:
        tried = _sample(requests, wanted, how)
    return Samples(wanted, tried, counts.total())


def _sample(requests: Requests, wanted: dict[str, int], how: Filter) -> list[Sample]:
    """Classes take turns. It gives up on one after four tries a frame, and on all if few pass."""
    tried: list[Sample] = []
    tries, lacking = Counter[str](), Counter({label: wanted[label] for label in requests.poses})
    with progress("Generating", lacking.total()) as advance:
        while batch := _next_batch(requests, wanted, lacking, tries):
            requests.generate(batch)
            for one in batch:
                score = _score(one, how.scorer) if how.scorer else None
                kept = not how.scorer or (score is not None and score >= (how.threshold or 0))
                tried.append(Sample(one, score, kept))
                lacking[one.pose.label] -= kept
                advance(kept)
            passed = sum(wanted[label] - left for label, left in lacking.items())
            if tries.total() >= _ENOUGH_TO_JUDGE and passed < LEAST_SHARE * tries.total():
                break
    return tried


def _best(tried: Sequence[Sample], wanted: dict[str, int]) -> list[Sample]:
    """A frame competes only within its class, so a class that the scorer knows badly is filled."""
    room, best = Counter(wanted), set()
    for one in sorted(tried, key=lambda one: -(one.score or 0)):
        if one.kept and room[one.frame.label]:
            room[one.frame.label] -= 1
            best.add(one.request.path)
    return [replace(one, kept=one.request.path in best) for one in tried]


def _next_batch(
    requests: Requests, wanted: dict[str, int], lacking: Counter[str], tries: Counter[str]
) -> list[Request]:
    """No more of a class than it lacks, so that every frame that passes is used. Counts `tries`."""
    room = {
        name: min(left, _MOST_TRIES * wanted[name] - tries[name]) for name, left in lacking.items()
    }
    batch: list[Request] = []
    while len(batch) < _BATCH and (owed := [name for name in room if room[name]]):
        label = min(owed, key=lambda name: tries[name] / wanted[name])
        batch.append(requests.request(label, tries[label]))
        tries[label] += 1
        room[label] -= 1
    return batch


def _score(request: Request, scorer: Scorer) -> float | None:
    def score(_: object) -> list[bytes]:
        return [json.dumps(scorer(request.path, request.pose.label)).encode()]

    if not scorer.key:
        return scorer(request.path, request.pose.label)
    key = f"{scorer.key} {request.pose.label} ".encode() + content_key(request.path)
    found: float | None = json.loads(
        *cached_map(score, [(key, None)], request.path.with_name(CACHE))
    )
    return found
