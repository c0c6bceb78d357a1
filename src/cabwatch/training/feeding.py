"""Each step's examples, in order. For a GPU, other processes make them ahead of time."""

import math
import multiprocessing
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from cabwatch import launch
from cabwatch.training import devices, processes

_MOST_FEEDERS = 8
"""Each keeps its own decoded frames."""


class Score(NamedTuple):
    loss: float
    accuracy: float


class Course(Protocol):
    """What there is to learn from: frames, or cached features or latents."""

    @property
    def quick(self) -> bool:
        """Whether it also computes in bfloat16 on a CPU."""
        ...

    def __len__(self) -> int: ...

    def draw(self, batch: np.ndarray, random: np.random.Generator) -> Any:
        """The examples of these numbers. It may run in another process, so it changes nothing."""
        ...

    def loss(self, network: Callable[..., Any], drawn: Any) -> Tensor: ...

    def validate(self) -> Score | None:
        """None keeps the last epoch."""
        ...


class Feed(Dataset[tuple[int, Any]]):
    """A step's examples, and its seed for torch, follow from the seed and the step's number."""

    def __init__(self, course: Course, batch_size: int, seed: int) -> None:
        self._course, self._seed = course, [seed, len(course)]
        self.steps_an_epoch = math.ceil(len(course) / batch_size)
        self._batches = lru_cache(2)(self._shuffle)

    def __getitem__(self, step: int) -> tuple[int, Any]:
        epoch, number = divmod(step, self.steps_an_epoch)
        own = [launch.rank()] if launch.rank() else []
        random = np.random.default_rng([*self._seed, 1, step, *own])
        batch = processes.own_share(self._batches(epoch)[number])
        return int(random.integers(2**31)), self._course.draw(batch, random)

    def between(self, first: int, end: int) -> Iterator[tuple[int, Any]]:
        if not (count := feeders()):
            return map(self.__getitem__, range(first, end))
        return iter(
            DataLoader(
                self,
                None,
                sampler=range(first, end),
                collate_fn=lambda drawn: drawn,
                pin_memory=devices.is_gpu(),
                num_workers=count,
                multiprocessing_context="fork",
                prefetch_factor=4,
            )
        )

    def _shuffle(self, epoch: int) -> list[np.ndarray]:
        order = np.random.default_rng([*self._seed, 0, epoch]).permutation(len(self._course))
        return np.array_split(order, self.steps_an_epoch)


def feeders() -> int:
    """On a CPU they would only take cores from the network."""
    wanted = devices.is_gpu() and "fork" in multiprocessing.get_all_start_methods()
    return min(_MOST_FEEDERS, torch.get_num_threads() - 1) if wanted else 0
