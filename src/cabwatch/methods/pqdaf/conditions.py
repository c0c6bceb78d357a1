"""What the frozen parts make of a frame, cached: its latent, its DINOv2 tokens and its skeleton."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from diffusers import AutoencoderKL
from torch import Tensor

from cabwatch.cache import cached_features
from cabwatch.engine import devices
from cabwatch.engine.network import Normalise, transformer
from cabwatch.errors import needs_weights
from cabwatch.exporting.tracing import weights_digest
from cabwatch.hub import revision
from cabwatch.media.images import prepare, read_image
from cabwatch.media.resizing import Pixels, resize
from cabwatch.methods.pqdaf.settings import GeneratorSettings
from cabwatch.perception.parts import open_reader
from cabwatch.perception.pose import COCO_WHOLE_BODY, WHOLE_BODY, DWPose
from cabwatch.perception.scene import KEYPOINTS, Keypoint, Skeleton, scene_size
from cabwatch.progress import progress
from cabwatch.storage import digest

_CACHE_VERSION = 1
"""Raise this with any change to what is computed, so that cached latents are not used."""
_PATCH, _MOST_PATCHES_ACROSS, _CHUNK = 14, 16, 32


class Encoded(NamedTuple):
    latents: Tensor
    """(frames, 4, height / 8, width / 8)."""
    tokens: Tensor
    """(frames, tokens, width)."""


class Conditions:
    def __init__(self, settings: GeneratorSettings, example: Path) -> None:
        self.size, self._whole_body = settings.size, settings.whole_body
        self._reader = open_reader(
            scene_size(read_image(example).shape), 1, settings.estimator, None
        )[0]
        with needs_weights(settings.vae), warnings.catch_warnings(action="ignore"):
            vae: Any = AutoencoderKL.from_pretrained(settings.vae, revision=revision(settings.vae))
        self._vae = vae.requires_grad_(False).eval()
        self._vae.to(devices.current(), memory_format=torch.channels_last)
        rows, columns = (_PATCH * min(_MOST_PATCHES_ACROSS, side // 16) for side in self.size)
        self._dino, self._dino_size = (
            transformer(settings.encoder, (rows, columns)).eval().to(devices.current()),
            (rows, columns),
        )
        self.token_width: int = self._dino.embed_dim

    def skeletons(self, files: Sequence[Path]) -> list[Skeleton]:
        estimator, size = self._reader.pose, self._reader.size
        if not (self._whole_body and isinstance(estimator, DWPose)):
            return [scene.keypoints for scene in self._reader.read_files(files, 1)]

        def find(file: Path) -> bytes:
            points = estimator.whole_body(prepare(file, size))
            return b"" if points is None else points.astype(np.float32).tobytes()

        key = "whole-body-" + digest(_CACHE_VERSION, size, estimator.key)
        return list(map(_whole_skeleton, cached_features(key, files, find, "Finding poses")))

    def prepare(self, files: Sequence[Path]) -> None:
        """Fill the cache, from which each batch is then read, so that few are ever in memory."""
        with progress("Encoding frames", len(files)) as advance:
            for start in range(0, len(files), _CHUNK):
                advance(len(self.encoded(files[start : start + _CHUNK]).latents))

    def encoded(self, files: Sequence[Path]) -> Encoded:
        found = list(map(safetensors.torch.load, cached_features(self.key, files, self._find)))
        return Encoded(
            *(torch.stack([one[name] for one in found]).float() for name in Encoded._fields)
        )

    @torch.no_grad()
    def encode(self, pixels: Pixels) -> Encoded:
        """One frame of the generator's size, without the cache."""
        frames, small = (
            torch.from_numpy(resize(pixels, size))[None] for size in (self.size, self._dino_size)
        )
        squeeze = devices.on_device(
            lambda images: self._vae.encode(images).latent_dist.mean, cpu_bf16=True
        )
        latents = squeeze(frames.permute(0, 3, 1, 2) / 127.5 - 1)
        tokens = devices.on_device(self._dino.forward_features, cpu_bf16=True)(
            Normalise(self._dino)(small)
        )
        return Encoded(latents * self._vae.config.scaling_factor, tokens)

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Pixels:
        paint = devices.on_device(lambda latents: self._vae.decode(latents).sample, cpu_bf16=True)
        (image,) = paint(latent[None] / self._vae.config.scaling_factor)
        return (127.5 * (image + 1)).clamp(0, 255).byte().permute(1, 2, 0).contiguous().numpy()

    @cached_property
    def key(self) -> str:
        return "latents-" + weights_digest(
            self._vae, _CACHE_VERSION, self.size, weights_digest(self._dino)
        )

    def _find(self, file: Path) -> bytes:
        parts = self.encode(prepare(file, self.size))._asdict()
        return safetensors.torch.save(
            {name: one[0].half().contiguous() for name, one in parts.items()}
        )


def _whole_skeleton(cached: bytes) -> Skeleton:
    """It has `KEYPOINTS` too, by which a pose is moved to another seat."""
    if not cached:
        return {}
    points = list(map(Keypoint._make, np.frombuffer(cached, np.float32).reshape(-1, 3).tolist()))
    named = {name: points[number] for name, number in zip(KEYPOINTS, COCO_WHOLE_BODY, strict=True)}
    return named | dict(zip(WHOLE_BODY, points, strict=True))
