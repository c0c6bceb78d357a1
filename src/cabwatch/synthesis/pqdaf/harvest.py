"""Generating frames of each class until enough have passed the filter."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cabwatch.data.dataset import Frame
from cabwatch.data.splits import Split
from cabwatch.errors import InputError
from cabwatch.media.images import encode_jpeg, read_image
from cabwatch.media.resizing import resize
from cabwatch.progress import progress
from cabwatch.runtime.scene.found import Skeleton
from cabwatch.storage import whole
from cabwatch.synthesis.pqdaf.folder import Studio
from cabwatch.synthesis.pqdaf.learning import given_of
from cabwatch.synthesis.pqdaf.poses import moved, seat
from cabwatch.synthesis.pqdaf.sampling import sample
from cabwatch.synthesis.pqdaf.scoring import Scorer
from cabwatch.synthesis.pqdaf.settings import Sampling

_BATCH = 8
_MOST_TRIES = 4
"""For each frame that is wanted."""
_ENOUGH_TO_JUDGE, LEAST_SHARE = 60, 0.1


@dataclass(frozen=True)
class Order:
    """The driver of `source`, in the pose of `pose`, whose class it takes."""

    source: Frame
    pose: Frame
    skeleton: Skeleton
    seed: int
    path: Path


@dataclass(frozen=True)
class Made:
    order: Order
    score: float | None
    kept: bool

    @property
    def frame(self) -> Frame:
        return Frame(self.order.path, self.order.pose.label, self.order.source.driver)


@dataclass(frozen=True)
class Harvest:
    wanted: dict[str, int]
    tried: list[Made]
    threshold: float

    @property
    def kept(self) -> list[Made]:
        return [one for one in self.tried if one.kept]

    @property
    def failed(self) -> bool:
        return len(self.kept) < LEAST_SHARE * len(self.tried)


class Orders:
    """Sources and poses come from `frames` alone. What is made is kept below `work`."""

    def __init__(
        self, studio: Studio, frames: Sequence[Frame], sampling: Sampling, seed: int, work: Path
    ) -> None:
        self.studio, self.frames, self.sampling, self._seed = studio, frames, sampling, seed
        found = zip(frames, studio.conditions.skeletons([f.path for f in frames]), strict=True)
        self.skeletons = {frame: skeleton for frame, skeleton in found if skeleton}
        self._sources = list(self.skeletons)
        if len(self._sources) < 2:
            raise InputError("A pose was found in under two of the frames to generate from.")
        self.poses: dict[str, list[Frame]] = defaultdict(list)
        own: dict[str | None, list[Skeleton]] = defaultdict(list)
        for number in np.random.default_rng(seed).permutation(len(self._sources)):
            frame = self._sources[number]
            self.poses[frame.label].append(frame)
            own[frame.driver].append(self.skeletons[frame])
        self._seats = {driver: seat(few) for driver, few in own.items()} | studio.seats
        made_of = Split(tuple(frames), (), (), "driver")
        self.folder = work / made_of.digest(studio.record.digest, sampling, seed)

    def order(self, label: str, number: int) -> Order:
        """The same, however many are asked for."""
        kind = list(self.poses).index(label)
        random = np.random.default_rng([self._seed, kind, number])
        source = pose = self.poses[label][number % len(self.poses[label])]
        while source == pose:
            source = self._sources[random.integers(len(self._sources))]
        # Drivers sit in different parts of the frame, so the pose is moved to the source's seat.
        asked = moved(self.skeletons[pose], self._seats[pose.driver], self._seats[source.driver])
        path = self.folder / f"{kind}-{number}.jpg"
        return Order(source, pose, asked, int(random.integers(2**31)), path)

    def make(self, orders: Sequence[Order]) -> None:
        if not (orders := [one for one in orders if not one.path.exists()]):
            return
        conditions = self.studio.conditions
        poses = [(self.skeletons[one.source], one.skeleton) for one in orders]
        given = given_of(conditions, [one.source.path for one in orders], poses)
        latents = sample(self.studio.generator, given, self.sampling, [one.seed for one in orders])
        for one, latent in zip(orders, latents, strict=True):
            rows, columns = read_image(one.source.path, conditions.size).shape[:2]
            shape = (conditions.size[0], round(conditions.size[0] * columns / rows))
            with whole(one.path) as draft:
                draft.write_bytes(encode_jpeg(resize(conditions.decode(latent), shape), 95))


def harvest(orders: Orders, ratio: float, scorer: Scorer, threshold: float | None) -> Harvest:
    """Classes take turns. It gives up on one after four tries a frame, and on all if few pass."""
    counts = Counter(frame.label for frame in orders.frames)
    wanted = {label: max(1, round(ratio * count)) for label, count in counts.items()}
    done = Harvest(wanted, [], scorer.threshold if threshold is None else threshold)
    tries, lacking = Counter[str](), Counter({label: wanted[label] for label in orders.poses})
    with progress("Generating", lacking.total()) as advance:
        while batch := _next_batch(orders, wanted, lacking, tries):
            orders.make(batch)
            for one in batch:
                score = _score(one, scorer)
                done.tried.append(
                    made := Made(one, score, score is not None and score >= done.threshold)
                )
                lacking[one.pose.label] -= made.kept
                advance(made.kept)
            passed = sum(wanted[label] - left for label, left in lacking.items())
            if tries.total() >= _ENOUGH_TO_JUDGE and passed < LEAST_SHARE * tries.total():
                break
    return done


def _next_batch(
    orders: Orders, wanted: dict[str, int], lacking: Counter[str], tries: Counter[str]
) -> list[Order]:
    """No more of a class than it lacks, so that every frame that passes is used. Counts `tries`."""
    room = {
        name: min(left, _MOST_TRIES * wanted[name] - tries[name]) for name, left in lacking.items()
    }
    batch: list[Order] = []
    while len(batch) < _BATCH and (owed := [name for name in room if room[name]]):
        label = min(owed, key=lambda name: tries[name] / wanted[name])
        batch.append(orders.order(label, tries[label]))
        tries[label] += 1
        room[label] -= 1
    return batch


def _score(order: Order, scorer: Scorer) -> float | None:
    kept = order.path.with_suffix(f".{hashlib.sha256(scorer.key.encode()).hexdigest()[:12]}.json")
    if not kept.exists():
        with whole(kept) as draft:
            draft.write_text(json.dumps(scorer(order.path, order.pose.label)), encoding="utf-8")
    score: float | None = json.loads(kept.read_bytes())
    return score
