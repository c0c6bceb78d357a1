"""Training the generator on pairs of frames of one driver."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import DDPMScheduler
from torch import Tensor, nn

from cabwatch import launch
from cabwatch.data.dataset import Frame
from cabwatch.engine.job import Recipe
from cabwatch.engine.loop import train_loop
from cabwatch.methods.pqdaf.conditions import Conditions
from cabwatch.methods.pqdaf.network import Conditioning, Generator
from cabwatch.methods.pqdaf.pose_maps import pose_map
from cabwatch.methods.pqdaf.poses import jittered
from cabwatch.methods.pqdaf.settings import GeneratorSettings
from cabwatch.perception.scene import Skeleton

_DROPPED = 0.05
"""The chance of each: no image, no pose, and neither. Both guidance rules rest on those."""
_KEPT = torch.tensor([[False, True, False, True], [True, False, False, True]])


def conditioning_of(
    conditions: Conditions, sources: Sequence[Path], poses: Sequence[tuple[Skeleton, Skeleton]]
) -> Conditioning:
    """`poses` has each source's own skeleton, and the one that is asked for."""
    maps = [np.hstack([pose_map(one, conditions.size) for one in pair]) for pair in poses]
    return Conditioning(*conditions.encoded(sources), torch.from_numpy(np.stack(maps)))


class _Pairs:
    """A `Task`. Each frame is a target, and its source is drawn from its driver's frames."""

    def __init__(
        self,
        generator: Generator,
        conditions: Conditions,
        skeletons: Mapping[Frame, Skeleton],
        jitter: bool,
    ) -> None:
        self._jitter = jitter
        self._conditions, self._skeletons, self._frames = conditions, skeletons, list(skeletons)
        self._noising = DDPMScheduler(**generator.schedule)
        self._by_driver = defaultdict(list)
        for frame in skeletons:
            self._by_driver[frame.driver].append(frame)

    def __len__(self) -> int:
        return len(self._frames)

    def draw(
        self, batch: np.ndarray, random: np.random.Generator
    ) -> tuple[Conditioning, Tensor, Tensor]:
        """The conditions, the clean canvas, and which conditions each pair keeps."""
        targets = [self._frames[number] for number in batch]
        others = [self._by_driver[target.driver] for target in targets]
        sources = [own[random.integers(len(own))] for own in others]
        asked = [self._skeletons[frame] for frame in targets]
        if self._jitter:
            asked = [jittered(one, random) for one in asked]
        poses = list(zip([self._skeletons[frame] for frame in sources], asked, strict=True))
        conditioning = conditioning_of(self._conditions, [frame.path for frame in sources], poses)
        wanted = self._conditions.encoded([frame.path for frame in targets]).latents
        cases = random.choice(4, len(batch), p=[*[_DROPPED] * 3, 1 - 3 * _DROPPED])
        return (
            conditioning,
            torch.cat([conditioning.source, wanted], dim=3),
            _KEPT[:, cases.tolist()],
        )

    def loss(self, network: Callable[..., Any], drawn: Any) -> Tensor:
        """Equation 1."""
        conditioning, clean, kept = drawn
        noising, noise = self._noising, torch.randn_like(clean)
        times = torch.randint(noising.config.num_train_timesteps, (len(clean),))
        answer = network(noising.add_noise(clean, noise, times), times, conditioning, kept)
        if noising.config.prediction_type == "v_prediction":
            noise = noising.get_velocity(clean, noise, times)
        return nn.functional.mse_loss(answer, noise)

    def validate(self) -> None:
        return None


def train_generator(
    settings: GeneratorSettings,
    conditions: Conditions,
    skeletons: Mapping[Frame, Skeleton],
    seed: int,
    checkpoints: Path,
) -> Generator:
    torch.manual_seed(seed)
    generator = Generator.start(settings, conditions.token_width)
    generator.to(memory_format=torch.channels_last)
    conditions.prepare([frame.path for frame in skeletons][launch.rank() :: launch.count()])
    later = round(settings.shaken * settings.steps)
    for title, steps, jitter in (
        ("Generator", settings.steps - later, False),
        ("Jitter", later, True),
    ):
        recipe = Recipe(
            epochs=ceil(steps / ceil(len(skeletons) / settings.batch_size)),
            learning_rate=settings.learning_rate,
            batch_size=settings.batch_size,
            weight_decay=settings.weight_decay,
            cycle=not settings.unet,
            clip=1.0,
        )
        if steps:
            task = _Pairs(generator, conditions, skeletons, jitter)
            train_loop(title, generator, task, recipe, seed, checkpoints)
    return generator
