"""Picking the frames of some footage that are worth labelling."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from cabwatch.data.dataset import Frame
from cabwatch.data.footage import FrameExtractor, read_footage
from cabwatch.data.selection import diverse
from cabwatch.errors import InputError
from cabwatch.inference.graph import thread_count
from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.media.images import prepare
from cabwatch.media.view import RegionLike
from cabwatch.signals.loading import ModelLike, load
from cabwatch.storage import (
    SAMPLE_MARKER,
    PathLike,
    as_paths,
    atomic_write,
    folder_name,
    free_name,
    is_vacant,
    locked,
    read_text,
    remove_work,
    work_folder,
)
from cabwatch.training.run_directory import check_counts
from cabwatch.training.searching import RESERVE, label_footage

NOTE = (
    "Move the wrong frames, and delete the unclear ones. A folder that you empty is a class that "
    "the next model will not have, so act out what you want it to keep."
)
_GUESSES = re.compile(r"^\s*(\d+) guessed: (.+?)\s*$", re.MULTILINE)
_RATE = 2.0
_THUMBNAIL = (18, 24)


def sample(
    footage: PathLike | Sequence[PathLike],
    out: PathLike,
    model: ModelLike = ZERO_SHOT,
    *,
    count: int = 100,
    max_frames: int = 1000,
    region: RegionLike | None = None,
    stream: int | None = None,
    include: Sequence[str] = (),
    threads: int | None = None,
    force: bool = False,
    mirror: bool = False,
) -> dict[str, int]:
    """Sort `count` varied frames into class folders by the model's guess. Gives each one's size.

    The model looks at `max_frames`, spread over the videos and images, and closer together
    where it finds a distraction.
    """
    paths, out = as_paths(footage), Path(out)
    check_counts(0, count=count)
    _check_out(out, paths, force)
    # Beside `out`, where a rerun removes the drivers' pictures that a killed run has left.
    scratch = work_folder(out) / "sampling"
    with ExitStack() as cleanup, locked(scratch):
        cleanup.callback(remove_work, scratch)
        extractor = FrameExtractor(scratch, region, stream, thread_count(threads))
        most = max(count, max_frames)
        pool = read_footage(paths, extractor, _RATE, most, include, RESERVE * (most > 2 * count))
        model = load(model, threads)
        # An unfamiliar view is just what wants labels.
        labelled, _ = label_footage(model, pool, extractor, _RATE, most, mirror, ["unfamiliar"])
        looks = np.hstack([_looks(labelled.frames), np.sqrt(labelled.probabilities)])
        picked = diverse(looks, [frame.label for frame in labelled.frames], count)
        chosen = [labelled.frames[index] for index in picked]
        with atomic_write(out) as draft:
            _write(draft, chosen, model.classes)
            _check_out(out, paths, force)
    return {name: sum(frame.label == name for frame in chosen) for name in model.classes}


def guessed_classes(folder: Path) -> list[str]:
    """Those that had frames when the sample was made. Any other folder has none."""
    marker = folder / SAMPLE_MARKER
    return [name for _, name in _GUESSES.findall(read_text(marker))] if marker.is_file() else []


def _looks(frames: Sequence[Frame]) -> np.ndarray:
    """Thumbnails of unit length, so that passing light does not count as variety."""
    small = np.stack([prepare(frame.path, _THUMBNAIL).mean(axis=2).ravel() for frame in frames])
    small -= small.mean(axis=1, keepdims=True)
    return small / (np.linalg.norm(small, axis=1, keepdims=True) + 1e-9)


def _write(out: Path, frames: Sequence[Frame], classes: Sequence[str]) -> None:
    """Every class gets a folder, and every frame a name of its own, so any can move anywhere."""
    folders = {name: out / folder_name(name) for name in classes}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    lines = ["These frames are model-labelled: each is in the folder of the model's guess.", NOTE]
    lines += [f"{n} guessed: {name}" for name, n in Counter(f.label for f in frames).items()]
    (out / SAMPLE_MARKER).write_text("\n".join(lines) + "\n", encoding="utf-8")
    taken: set[str] = set()
    for frame in frames:
        name = free_name(frame.path.stem.lstrip(".") or "frame", taken)
        shutil.copyfile(frame.path, folders[frame.label] / f"{name}{frame.path.suffix}")


def _check_out(out: Path, footage: Sequence[Path], force: bool) -> None:
    if is_vacant(out):
        return
    if not (out / SAMPLE_MARKER).exists() or any(
        p.resolve().is_relative_to(out.resolve()) for p in footage
    ):
        raise InputError(f"{out} holds other files than a sample. Choose another --out.")
    if not force:
        raise InputError(
            f"{out} holds a sample, which you may have sorted. Choose another --out, or pass "
            "--force to lose it."
        )
