"""Choosing a source and a pose for each new frame, and generating it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cabwatch.data.dataset import Frame
from cabwatch.data.splits import Split
from cabwatch.errors import InputError
from cabwatch.media.images import encode_jpeg, read_image
from cabwatch.media.resizing import resize
from cabwatch.methods.pqdaf.folder import TrainedGenerator
from cabwatch.methods.pqdaf.poses import median_pose, moved
from cabwatch.methods.pqdaf.sampling import sample
from cabwatch.methods.pqdaf.settings import Sampling
from cabwatch.methods.pqdaf.training import conditioning_of
from cabwatch.perception.scene import Skeleton
from cabwatch.storage import atomic_write


@dataclass(frozen=True)
class Request:
    """The driver of `source`, in the pose of `pose`, whose class it takes."""

    source: Frame
    pose: Frame
    skeleton: Skeleton
    seed: int
    path: Path


class Requests:
    """Sources and poses come from `frames` alone. What is made is kept below `work`."""

    def __init__(
        self,
        generator: TrainedGenerator,
        frames: Sequence[Frame],
        sampling: Sampling,
        seed: int,
        work: Path,
    ) -> None:
        self.generator, self.frames, self.sampling, self._seed = generator, frames, sampling, seed
        found = zip(frames, generator.conditions.skeletons([f.path for f in frames]), strict=True)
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
        self._median_poses = {
            driver: median_pose(few) for driver, few in own.items()
        } | generator.median_poses
        made_of = Split(tuple(frames), (), (), "driver")
        self.folder = work / made_of.digest(generator.key, sampling, seed)

    def request(self, label: str, number: int) -> Request:
        """The same, however many are asked for."""
        kind = list(self.poses).index(label)
        random = np.random.default_rng([self._seed, kind, number])
        source = pose = self.poses[label][number % len(self.poses[label])]
        while source == pose:
            source = self._sources[random.integers(len(self._sources))]
        asked, seats = self.skeletons[pose], self._median_poses
        if self.sampling.align:  # Drivers sit in different parts of the frame.
            asked = moved(asked, seats[pose.driver], seats[source.driver])
        path = self.folder / f"{kind}-{number}.jpg"
        return Request(source, pose, asked, int(random.integers(2**31)), path)

    def generate(self, requests: Sequence[Request]) -> None:
        if not (requests := [one for one in requests if not one.path.exists()]):
            return
        conditions = self.generator.conditions
        poses = [(self.skeletons[one.source], one.skeleton) for one in requests]
        conditioning = conditioning_of(conditions, [one.source.path for one in requests], poses)
        latents = sample(
            self.generator.network, conditioning, self.sampling, [one.seed for one in requests]
        )
        for one, latent in zip(requests, latents, strict=True):
            rows, columns = read_image(one.source.path, conditions.size).shape[:2]
            shape = (conditions.size[0], round(conditions.size[0] * columns / rows))
            with atomic_write(one.path) as draft:
                draft.write_bytes(encode_jpeg(resize(conditions.decode(latent), shape), 95))
