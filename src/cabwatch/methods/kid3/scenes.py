"""A job's frames as scenes, and those as the inputs of the graph and pose branches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.media.images import read_image
from cabwatch.methods.settings import KiD3Settings
from cabwatch.perception.scenes import open_reader
from cabwatch.runtime.scene.clues import clues_of
from cabwatch.runtime.scene.found import Scene, scene_size
from cabwatch.training import devices


class Scenes:
    """Its words are those of the `train` frames' triplets."""

    def __init__(self, settings: KiD3Settings, train: Sequence[Frame]) -> None:
        size = scene_size(read_image(train[0].path).shape)
        parts = (settings.estimator, settings.detector) if settings.looks else (None, None)
        from_files = settings.graph and settings.triplets == "files"
        self._reader, reading, self.parts = open_reader(
            size, 1, *parts, from_files, devices.for_graphs()
        )
        words = {word for scene in self.read(train) for one in scene.triplets for word in one}
        self.settings = replace(reading, words=tuple(sorted(words)))

    def read(self, frames: Sequence[Frame]) -> list[Scene]:
        return self._reader.read_files([frame.path for frame in frames], torch.get_num_threads())

    def clues(self, frames: Sequence[Frame]) -> dict[str, np.ndarray]:
        return clues_of(self.read(frames), self.settings)

    def inputs(self, frames: Sequence[Frame]) -> tuple[Tensor, Tensor]:
        """The triplets, less the padding that all share, and the measures."""
        clues = self.clues(frames)
        longest = max(1, clues["triplets"].any(axis=(0, 2)).sum())
        return torch.from_numpy(clues["triplets"][:, :longest]), torch.from_numpy(clues["measures"])
