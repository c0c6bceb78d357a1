"""Frames as batches of tensors."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine import devices
from cabwatch.engine.augmentation import Augmentation, cut_mix, splice
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Pixels, Size
from cabwatch.progress import progress

_BATCH, _GPU_BATCH = 8, 128
_CACHE_BYTES = 800_000_000
_SOURCE_HEIGHT = 240


class SoftLabel(NamedTuple):
    """Two frames, the number of the seam that joins them, and each class's share of the result."""

    first: Frame
    second: Frame
    seam: int
    shares: Tensor


class Batches:
    """Decodes on demand and keeps what fits in a fixed cache, so a data set may exceed memory."""

    def __init__(self, classes: Sequence[str], size: Size) -> None:
        self._classes = classes
        # Augmentation zooms in, so it starts from more pixels than the network takes.
        scale = max(1, _SOURCE_HEIGHT / size[0])
        source = (round(size[0] * scale), round(size[1] * scale))
        capacity = _CACHE_BYTES // (source[0] * source[1] * 3)
        self._source = lru_cache(capacity)(partial(prepare, size=source))

    def labels(self, frames: Sequence[Frame]) -> Tensor:
        return class_numbers(frames, self._classes)

    def augmented(
        self,
        frames: Sequence[Frame],
        by_class: Mapping[str, Sequence[Frame]],
        size: Size,
        augment: Augmentation,
        random: np.random.Generator,
    ) -> tuple[Tensor, Tensor]:
        """Frames, and each one's share of each class. `by_class` holds those to splice with."""
        views = []
        for frame in frames:
            pixels, alike = self._source(frame.path), by_class[frame.label]
            if augment.splice and random.random() < augment.splice:
                pixels = splice(
                    pixels, self._source(alike[int(random.integers(len(alike)))].path), random
                )
            views.append(augment(pixels, size, random))
        pure = torch.eye(len(self._classes))[self.labels(frames)]
        mixed, targets = np.stack(views), pure.clone()
        for index in np.flatnonzero(random.random(len(frames)) < augment.cut_mix):
            share = cut_mix(mixed[index], views[index - 1], random)
            targets[index].lerp_(pure[index - 1], share)
        return torch.from_numpy(mixed), targets

    def joined(self, first: Frame, second: Frame, seam: int) -> Pixels:
        pixels = self._source(first.path), self._source(second.path)
        return splice(*pixels, np.random.default_rng(seam))

    def soft_labelled(
        self,
        soft_labels: Sequence[SoftLabel],
        size: Size,
        augment: Augmentation,
        random: np.random.Generator,
    ) -> tuple[Tensor, Tensor]:
        views = [augment(self.joined(*soft_label[:3]), size, random) for soft_label in soft_labels]
        return torch.from_numpy(np.stack(views)), torch.stack([one.shares for one in soft_labels])


def class_numbers(frames: Sequence[Frame], classes: Sequence[str]) -> Tensor:
    return torch.tensor([classes.index(frame.label) for frame in frames], dtype=torch.long)


@torch.no_grad()
def read_batches(
    network: nn.Module,
    frames: Sequence[Frame],
    size: Size,
    title: str | None,
    ask: Callable[[Tensor], Tensor] | None = None,
    vary: Callable[[Pixels], Pixels] | None = None,
) -> Tensor:
    """What the network, or `ask` of it, gives for each frame: as inference sees it, or varied."""
    results, run = (
        torch.empty(0),
        devices.on_device(ask or network, getattr(network, "cpu_bf16", False)),
    )
    batch = _GPU_BATCH if devices.is_gpu() else _BATCH
    with (
        devices.moved_to_device(network),
        ThreadPoolExecutor(torch.get_num_threads()) as pool,
        progress(title, len(frames)) as advance,
    ):
        for start in range(0, len(frames), batch):
            pixels = list(pool.map(lambda f: prepare(f.path, size), frames[start : start + batch]))
            result = run(torch.from_numpy(np.stack(list(map(vary, pixels)) if vary else pixels)))
            if not start:
                results = torch.empty(len(frames), *result.shape[1:])
            results[start : start + batch] = result
            advance(len(pixels))
    return results
