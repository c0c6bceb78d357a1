"""A few frames and a model's outputs for them, to check a port against."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from cabwatch.behaviours import STATE_FARM
from cabwatch.drawing.drawn import draw_moment
from cabwatch.errors import InputError
from cabwatch.media.images import read_image
from cabwatch.media.resizing import Pixels, resize
from cabwatch.progress import log, warn_of
from cabwatch.signals.loading import ModelLike, load
from cabwatch.storage import PathLike, as_paths, atomic_write, check_empty

EXPECTED = "expected.json"
_SHOWN = (*STATE_FARM, "empty", "dark", "covered")
_FROM_FOOTAGE, _RATE = 12, 2.0


def reference(model: ModelLike, out: PathLike, footage: PathLike | Sequence[PathLike] = ()) -> Path:
    """Write each frame as a camera gives it and as the graph takes it, and `expected.json`.

    Some frames are drawn, and a dozen more come from `footage`, if it is given.
    """
    check_empty(out := Path(out))
    model = load(model)
    if model.reader:
        raise InputError("A `kid3` graph also takes pose and objects, so frames cannot check it.")
    rows, frames = [], _drawn() | (_from_footage(as_paths(footage)) if footage else {})
    with atomic_write(out) as draft:
        draft.mkdir()
        for what, frame in frames.items():
            small = resize(frame, model.settings.size)
            files = {"frame": f"{what}.png", "input": f"{what}.input.ppm"}
            for name, pixels in zip(files.values(), (frame, small), strict=True):
                Image.fromarray(pixels).save(draft / name)
            outputs = model.graph(small[None])
            numbers = {
                "logits": outputs.logits[0].tolist(),
                "distance": float(model.ood.distance(outputs.view)[0]),
                "strength": float(outputs.presence[0]),
            }
            rows.append(files | numbers | vars(model.postprocess([small], outputs)[0]))
        (draft / EXPECTED).write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
    if all(row["cannot_see"] for row in rows):
        log.warning(
            "The model can see none of these frames, so they check only part of a port. "
            "Give it images or a video from its own camera."
        )
    return out / EXPECTED


def _drawn() -> dict[str, Pixels]:
    return {what: draw_moment([(what, 1)], 0, driver=n) for n, what in enumerate(_SHOWN)}


def _from_footage(paths: Sequence[Path]) -> dict[str, Pixels]:
    from cabwatch.data.footage import FrameExtractor, read_footage  # Which needs PyAV.

    with TemporaryDirectory() as scratch:
        taken = read_footage(paths, FrameExtractor(Path(scratch)), _RATE, _FROM_FOOTAGE)
        warn_of(taken.problems)
        if not taken.frames:
            raise InputError(f"{paths[0]}: no frame can be read.")
        return {f"footage-{n:02}": read_image(one.path) for n, one in enumerate(taken.frames, 1)}
