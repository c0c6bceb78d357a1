"""What the study asks of each trained network, beside its answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import read_batches
from cabwatch.engine.network import Network
from cabwatch.media.images import read_image
from cabwatch.media.resizing import resize
from cabwatch.methods.cdira.network import CDira
from cabwatch.studies.cdira.corruptions import SEVERITIES
from cabwatch.studies.experiment import Arrays


@dataclass(frozen=True)
class Probe:
    most_corrupted: int | None

    def __call__(self, network: Network, frames: Sequence[Frame]) -> Arrays:
        found = {"corrupted": self._corrupted(network, self.to_corrupt(frames))}
        return found | (_heads(network, frames) if isinstance(network, CDira) else {})

    def to_corrupt(self, frames: Sequence[Frame]) -> list[Frame]:
        chosen = np.random.default_rng(0).permutation(len(frames))[: self.most_corrupted]
        return [frames[index] for index in chosen.tolist()]

    @staticmethod
    @torch.no_grad()
    def _corrupted(network: Network, frames: Sequence[Frame]) -> np.ndarray:
        """Guesses: (frames, corruptions, severities), of which the first is the clean frame."""
        random, guesses = np.random.default_rng(0), []
        for frame in frames:
            pixels = read_image(frame.path)
            spoilt = [
                resize(corrupt(pixels, random, level) if level else pixels, network.size)
                for corrupt, levels in SEVERITIES.items()
                for level in (None, *levels)
            ]
            guesses.append(network(torch.from_numpy(np.stack(spoilt))).argmax(dim=1).numpy())
        return np.reshape(guesses, (len(frames), len(SEVERITIES), -1))


def _heads(network: CDira, frames: Sequence[Frame]) -> dict[str, np.ndarray]:
    """Each head's logits for every frame, and the saliency of the first of each class."""

    def side_by_side(pixels: Tensor) -> Tensor:
        heads = network.heads(pixels)
        return torch.column_stack([heads.need, heads.overall, heads.fused])

    joined = read_batches(network, frames, network.size, "Reading the heads", side_by_side).numpy()
    overall, fused = np.split(joined[:, 1:], 2, axis=1)
    shown = np.sort(np.unique([frame.label for frame in frames], return_index=True)[1])
    saliency = read_batches(
        network,
        [frames[n] for n in shown.tolist()],
        network.size,
        "",
        lambda pixels: network.outputs(pixels)[3],
    )
    heads = {"need": joined[:, 0], "overall": overall, "fused": fused}
    return heads | {"shown": shown, "saliency": saliency.numpy()}
