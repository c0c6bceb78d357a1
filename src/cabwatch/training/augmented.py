"""The data set that `augment` writes, and its contact sheet."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cabwatch.data import splits
from cabwatch.data.dataset import GENERATED, Frame
from cabwatch.data.lists import DRIVERS_APART
from cabwatch.media.images import encode_jpeg, prepare, read_image
from cabwatch.methods.pqdaf.pose_maps import pose_map
from cabwatch.report.pages import PAGE, data_url, render
from cabwatch.report.spreadsheets import write_csv
from cabwatch.report.study import Picture
from cabwatch.storage import (
    folder_name,
    free_name,
)

if TYPE_CHECKING:
    from cabwatch.methods.pqdaf.rejection import Sample, Samples

LIST = "frames.csv"
_HEADER = (
    "file",
    "label",
    "driver",
    "split",
    "source frame",
    "pose frame",
    "score",
    "generator's drivers",
)
_MOST_SHOWN = 100


def triptych(sample: Sample) -> Picture:
    request, result = sample.request, read_image(sample.request.path)
    size = (result.shape[0], result.shape[1])
    strip = np.hstack(
        [prepare(request.source.path, size), pose_map(request.skeleton, size), result]
    )
    score = "" if sample.score is None else f": {sample.score:.2f}"
    caption = (
        f"{request.pose.label}{score}. From {request.source.label} of {request.source.driver}."
    )
    return Picture(caption, data_url(encode_jpeg(strip, 88)))


def write_sheet(done: Samples, note: str, folder: Path) -> Path:
    sides = {"Kept": done.kept, "Rejected": [one for one in done.tried if not one.kept]}
    groups = {
        title: list(map(triptych, own[:: math.ceil(len(own) / _MOST_SHOWN) or 1]))
        for title, own in sides.items()
    }
    return render("contact_sheet.html", folder / PAGE, note=note, groups=groups)


def write_frames(
    split: splits.Split, kept: Sequence[Sample], seen: Sequence[str], out: Path
) -> None:
    taken = {LIST, PAGE}
    folders = {
        label: free_name(folder_name(label), taken)
        for label in dict.fromkeys(frame.label for frame in split.used)
    }

    def copy(frame: Frame, name: str) -> str:
        (out / folders[frame.label]).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(frame.path, out / (file := f"{folders[frame.label]}/{name}"))
        return file

    files = {
        f: copy(f, f"{n:06}-{f.path.stem[:80]}{f.path.suffix}") for n, f in enumerate(split.used, 1)
    }
    parts = dict.fromkeys(split.train, "train") | dict.fromkeys(split.validation, "validation")
    rows: list[tuple[object, ...]] = [(files[f], f.label, f.driver, parts[f]) for f in files]
    for number, one in enumerate(kept, 1):
        frame, request = one.frame, one.request
        provenance = (
            files[request.source],
            files[request.pose],
            None if one.score is None else round(one.score, 4),
            DRIVERS_APART.join(seen),
        )
        rows.append(
            (
                copy(frame, f"{number:06}{GENERATED}.jpg"),
                frame.label,
                frame.driver,
                "train",
                *provenance,
            )
        )
    write_csv(out / LIST, _HEADER, rows)
