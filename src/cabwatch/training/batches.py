"""Frames as batches of tensors."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Size
from cabwatch.training.augmentation import Augmentation, splice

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
    ) -> Tensor:
        """`by_class` holds the frames that these may be spliced with."""
        views = []
        for frame in frames:
            pixels, alike = self._source(frame.path), by_class[frame.label]
            if augment.splice and random.random() < augment.splice:
                pixels = splice(
                    pixels, self._source(alike[int(random.integers(len(alike)))].path), random
                )
            views.append(augment(pixels, size, random))
        return torch.from_numpy(np.stack(views))

    def plain(self, frames: Sequence[Frame], size: Size, batch_size: int) -> Iterator[Tensor]:
        """The frames exactly as inference sees them."""
        for start in range(0, len(frames), batch_size):
            batch = frames[start : start + batch_size]
            yield torch.from_numpy(np.stack([prepare(frame.path, size) for frame in batch]))
