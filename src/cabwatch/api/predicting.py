"""Many image files through one model."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from cabwatch.api.loading import ModelLike, load
from cabwatch.api.waiting import DISTILL, announce
from cabwatch.errors import InputError
from cabwatch.media import images
from cabwatch.report.explanation import draw_explanation
from cabwatch.report.saliency import draw_saliency
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Prediction
from cabwatch.runtime.scene.found import Scene
from cabwatch.storage import PathLike, find_files

T = TypeVar("T")
R = TypeVar("R")
Explain = Callable[[Path], Scene]
_BATCH = 16


@dataclass(frozen=True, slots=True)
class FileResult:
    """Holds a prediction or an error."""

    file: Path
    prediction: Prediction | None = None
    error: str | None = None
    scene: Scene | None = None
    """If it was asked for."""


def predict(
    model: ModelLike,
    paths: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    *,
    explain: bool = False,
) -> Iterator[FileResult]:
    """Classify image files, and the images below folders, in order.

    With `out`, each also gets a picture there of where the model looked. With `explain`, each
    gets its pose, objects and triplets, and with both a picture of those too.
    """
    model = load(model)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = (file for path in given for file in _expand(model, Path(path), out))
    explainer = None
    if explain:
        from cabwatch.api.explaining import Explainer

        explainer = Explainer(model)
    batch = partial(_predict_batch, model, None if out is None else Path(out), explainer)
    if explain or model.reader:  # The detector has threads of its own, and takes a second.
        return (result for file in enumerate(files, 1) for result in batch([file]))
    return _in_order(batch, enumerate(files, 1), model.workers)


def _expand(model: Model, path: Path, out: PathLike | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = find_files(path, images.SUFFIXES)
    if out and (pictures := Path(out).resolve()) != path.resolve():
        found = [file for file in found if file.parent.resolve() != pictures]
    announce(model, len(found), DISTILL)
    return found or [path]


def _predict_batch(
    model: Model, out: Path | None, explainer: Explain | None, files: Sequence[tuple[int, Path]]
) -> list[FileResult]:
    results, frames, scenes = {}, {}, []
    for number, file in files:
        try:
            pixels = images.prepare(file, model.size)
            scenes += model.reader.read_files([file]) if model.reader else []
            frames[number, file] = pixels
        except images.UnreadableImage as error:
            cause = "the folder holds no images" if file.is_dir() else error.cause
            results[number] = FileResult(file, error=cause)
        except InputError as error:
            results[number] = FileResult(file, error=str(error))
    seen = map(model.look, frames.values(), scenes) if scenes else model.examine([*frames.values()])
    for (number, file), (prediction, saliency) in zip(frames, seen, strict=True):
        scene = explainer(file) if explainer else None
        results[number] = FileResult(file, prediction, scene=scene)
        name = f"{number:06}-{file.stem}"
        if out:
            draw_saliency(file, prediction, saliency, out / f"{name}.saliency.jpg")
        if out and scene:
            draw_explanation(file, prediction, scene, out / f"{name}.explained.jpg")
    return [results[number] for number, _ in files]


def _in_order(
    work: Callable[[Sequence[T]], list[R]], items: Iterator[T], workers: int
) -> Iterator[R]:
    """Like a pool's `map` over batches, but reading only a little ahead of the consumer."""
    pending: deque[Future[list[R]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while batch := list(islice(items, _BATCH)):
            pending.append(pool.submit(work, batch))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
