"""Labelling footage that is too long to label whole: thinly first, then around what is found."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from cabwatch.alerts.observation import ADVICE
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.footage import UNLABELLED, Footage, FrameExtractor
from cabwatch.data.selection import in_turn
from cabwatch.errors import InputError
from cabwatch.media.drives import Segment
from cabwatch.media.video import UnreadableVideo
from cabwatch.prediction.eta import log_eta
from cabwatch.progress import log
from cabwatch.signals.model import Model
from cabwatch.training.mirroring import pseudo_label_mirrored
from cabwatch.training.pseudo_labels import PseudoLabels, pseudo_label

RESERVE = 0.3
"""The share of the frames that `read_footage` is to leave for the search."""
_ROUNDS = 8

Times = Mapping[Path, tuple[Segment, float]]


def label_footage(
    model: Model,
    footage: Footage,
    extractor: FrameExtractor,
    rate: float,
    most: int,
    mirror: bool = False,
    accepted: Sequence[str] = (),
) -> tuple[PseudoLabels, Times]:
    """Where footage was thinned, gaps beside a distraction are halved until `rate` is reached."""
    label = pseudo_label_mirrored if mirror else pseudo_label
    times, left = dict(footage.times), (most - len(footage)) * footage.is_thinned
    advice = "A lower --max-frames shortens that."
    log_eta(
        model,
        len(footage) + max(0, left),
        advice,
        len(model.driver_crops) if model.follows_driver else 1,
    )
    found = label(model, footage, extractor.folder, accepted)
    _check_seen(found, footage.source)
    tried: set[tuple[Segment, float]] = set()
    for rounds_left in range(_ROUNDS, 0, -1):
        gaps = [one for one in _gaps(model, found, times, 1 / rate) if one not in tried]
        if left <= 0 or not (chosen := gaps[: math.ceil(left / rounds_left)]):
            break
        tried.update(chosen)
        left -= len(chosen)
        new = _take(extractor, chosen, rate)
        frames = tuple(Frame(path, UNLABELLED) for path in new if path not in times)
        more = label(model, Dataset(footage.source, frames), extractor.folder, accepted)
        times |= new
        found = replace(
            found,
            frames=found.frames + more.frames,
            probabilities=np.concatenate([found.probabilities, more.probabilities]),
            regions=found.regions + more.regions,
        )
    return found, times


def _gaps(
    model: Model, found: PseudoLabels, times: Times, shortest: float
) -> list[tuple[Segment, float]]:
    """The middle of each gap beside a distraction: each class in turn, and the widest first."""
    labels = {frame.path: frame.label for frame in found.frames}
    by_video: dict[Segment, list[tuple[float, str]]] = defaultdict(list)
    for path, (video, t) in times.items():
        by_video[video].append((t, labels.get(path, model.safe_class)))
    by_class = defaultdict(list)
    for video, own in by_video.items():
        ends = [(t, model.safe_class) for t in (0.0, video.duration or 0.0)]
        for (start, first), (end, second) in pairwise(sorted(own + ends)):
            if end - start >= 1.5 * shortest:
                for name in {first, second} - {model.safe_class}:
                    by_class[name].append((end - start, video, (start + end) / 2))
    orders = (sorted(by_class[name], key=lambda gap: -gap[0]) for name in model.classes)
    return [*dict.fromkeys((video, t) for _, video, t in in_turn(orders))]


def _take(
    extractor: FrameExtractor, moments: Sequence[tuple[Segment, float]], rate: float
) -> Times:
    times = {}
    for video, t in sorted(moments, key=lambda moment: (moment[0].path, moment[1])):
        with suppress(UnreadableVideo):  # The first pass has reported it.
            for picture in islice(extractor.pictures(video.path, t, math.inf, rate), 1):
                times[extractor.keep(video.path, picture)] = video, picture.t
    return times


def _check_seen(found: PseudoLabels, source: Path) -> None:
    if unseen := found.unseen:
        main, total = statistics.mode(unseen), len(unseen) + len(found.frames)
        message = f"The model cannot see {len(unseen):,} of {total:,} frames ({main})."
        if not found.frames:
            raise InputError(f"{message} {ADVICE[main]}")
        log.warning(f"{message} They are left out.")
    elif not found.frames:
        raise InputError(f"{source}: no frame can be read.")
