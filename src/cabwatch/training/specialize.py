"""The best way from footage of one's own cab to a fast model of it."""

from collections.abc import Sequence
from pathlib import Path

from cabwatch.errors import InputError
from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.media.view import RegionLike
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.storage import PathLike, as_paths
from cabwatch.training.distill import distill
from cabwatch.training.labels import is_labelled

_RATE = 2.0


def specialize(
    footage: PathLike | Sequence[PathLike],
    out: PathLike,
    labels: PathLike | None = None,
    model: ModelLike = ZERO_SHOT,
    *,
    max_frames: int = 6000,
    region: RegionLike | None = None,
    stream: int | None = None,
    include: Sequence[str] = (),
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
) -> Model:
    """Adapt `model` to the `labels`, if there are any, and distill it on the `footage`.

    `labels` is a sorted sample, other class folders, a CSV of spans, or a reviewed results folder.
    `manifest.parent` says how the new model compares. Called again after a kill, it resumes.
    """
    paths, model = as_paths(footage), load(model, threads)
    if labels is not None and not is_labelled(Path(labels), model):
        raise InputError(
            f"{labels} holds no labels. Give a folder from `cabwatch sample`, a folder for each "
            f"class with {model.safe_class} among them, a CSV of spans, or reviewed results."
        )
    return distill(
        model,
        paths if labels is None else [*paths, labels],
        out,
        rate=_RATE,
        max_frames=max_frames,
        region=region,
        stream=stream,
        include=include,
        seed=seed,
        threads=threads,
        device=device,
        force=force,
    )
