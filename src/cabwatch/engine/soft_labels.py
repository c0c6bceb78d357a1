"""Frames that only a teacher can label: two of any classes, joined along a seam.

A small network passes its training frames by their clothes and seats as well as by their hands.
In a join of two frames, the label goes with whichever hand and head are left in it, and only a
network that already looks there can say which.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from cabwatch import launch
from cabwatch.cache import CACHE, cached_map
from cabwatch.data.dataset import Frame
from cabwatch.engine import distributed
from cabwatch.engine.batches import Batches, SoftLabel
from cabwatch.engine.job import Job
from cabwatch.signals.model import Model

_FEWEST_PER_FRAME, _MOST_PER_FRAME, _ENOUGH = 0.6, 1.25, 1500
_SOFTENING = 1.5


def soft_label_count(job: Job) -> int:
    """A small data set gets more for each frame, since they cost little in all."""
    frames = len(job.split.used)
    count = round(np.clip(_ENOUGH, _FEWEST_PER_FRAME * frames, _MOST_PER_FRAME * frames))
    return min(count, job.max_soft_labels or count)


def soft_labels(teacher: Model, job: Job, batches: Batches) -> list[SoftLabel]:
    """Each has a training frame. A validation frame is in as many as any other frame."""
    used, train, random = job.split.used, job.split.train, np.random.default_rng([job.seed, 2])
    count = soft_label_count(job)
    pairs = [
        (used[number % len(used)], train[int(random.integers(len(train)))], number)
        for number in random.permutation(max(count, len(used)))[:count].tolist()
    ]
    columns = [teacher.classes.index(name) for name in job.classes]
    items = [(str(pair[2]).encode(), pair) for pair in pairs]

    def predict(chunk: Sequence[tuple[Frame, Frame, int]]) -> Iterator[bytes]:
        for pair in chunk:
            yield np.array(
                [*teacher.predict(batches.joined(*pair)).probabilities.values()]
            ).tobytes()

    cache = job.checkpoints / CACHE
    cached_map(predict, items[launch.rank() :: launch.count()], cache, "Asking the teacher")
    distributed.wait_for_all()
    answers = np.array(list(map(np.frombuffer, cached_map(predict, items, cache))))
    shares = (torch.from_numpy(answers[:, columns]).log() / _SOFTENING).softmax(1)
    return [SoftLabel(*pair, own) for pair, own in zip(pairs, shares.float(), strict=True)]
