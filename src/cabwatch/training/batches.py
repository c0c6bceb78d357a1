"""Frames as batches of tensors."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Size
from cabwatch.training.augmentation import Augmentation, cut_mix, splice

_CACHE_BYTES = 800_000_000
_SOURCE_HEIGHT = 240


class Batches:
    """Decodes on demand and keeps what fits in a fixed cache, so a data set may exceed memory."""

    def __init__(self, classes: Sequence[str], size: Size) -> None:
        self._numbers = {name: number for number, name in enumerate(classes)}
        # Augmentation zooms in, so it starts from more pixels than the network takes.
        scale = max(1, _SOURCE_HEIGHT / size[0])
        source = (round(size[0] * scale), round(size[1] * scale))
        capacity = _CACHE_BYTES // (source[0] * source[1] * 3)
        self._source = lru_cache(capacity)(partial(prepare, size=source))

    def labels(self, frames: Sequence[Frame]) -> Tensor:
        return torch.tensor([self._numbers[frame.label] for frame in frames])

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
        pure = torch.eye(len(self._numbers))[self.labels(frames)]
        mixed, targets = np.stack(views), pure.clone()
        for index in np.flatnonzero(random.random(len(frames)) < augment.cut_mix):
            share = cut_mix(mixed[index], views[index - 1], random)
            targets[index].lerp_(pure[index - 1], share)
        return torch.from_numpy(mixed), targets

    def plain(self, frames: Sequence[Frame], size: Size, batch_size: int) -> Iterator[Tensor]:
        """The frames exactly as inference sees them."""
        for start in range(0, len(frames), batch_size):
            batch = frames[start : start + batch_size]
            yield torch.from_numpy(np.stack([prepare(frame.path, size) for frame in batch]))
