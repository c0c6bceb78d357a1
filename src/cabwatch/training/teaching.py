"""Frames that only a teacher can label: two of any classes, joined along a seam.

A small network passes its training frames by their clothes and seats as well as by their hands.
In a join of two frames, the label goes with whichever hand and head are left in it, and only a
network that already looks there can say which.
"""

import numpy as np
import torch

from cabwatch import launch
from cabwatch.cache import kept_array
from cabwatch.progress import track
from cabwatch.runtime.model import Model
from cabwatch.training import processes
from cabwatch.training.batches import Batches, Lesson
from cabwatch.training.job import Job

_LESSONS_A_FRAME = 1.25
_SOFTENING = 1.5
_CHUNK = 200


def lessons(teacher: Model, job: Job, batches: Batches) -> list[Lesson]:
    """Each has a training frame. A validation frame is in as many as any other frame."""
    used, train, random = job.split.used, job.split.train, np.random.default_rng([job.seed, 2])
    pairs = [
        (used[number % len(used)], train[int(random.integers(len(train)))], number)
        for number in random.permutation(round(_LESSONS_A_FRAME * len(used))).tolist()
    ][: job.most_lessons]
    columns = [teacher.classes.index(name) for name in job.classes]
    starts = range(0, len(pairs), _CHUNK)

    def ask(start: int) -> np.ndarray:
        seen = (teacher.predict(batches.joined(*pair)) for pair in pairs[start : start + _CHUNK])
        path = job.checkpoints / f"lessons{start}.npy"
        return kept_array(path, lambda: [list(one.probabilities.values()) for one in seen])

    own = starts[launch.rank() :: launch.count()]
    for start in track(own, "Asking the teacher", len(own)):
        ask(start)
    processes.wait_for_all()
    answers = list(map(ask, starts))
    shares = (torch.from_numpy(np.concatenate(answers)[:, columns]).log() / _SOFTENING).softmax(1)
    return [Lesson(*pair, own) for pair, own in zip(pairs, shares.float(), strict=True)]
