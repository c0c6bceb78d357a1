"""A user's labelled frames: reading them for a model, and finding them again for its student."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from cabwatch.data import fingerprints, tables
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.footage import FrameExtractor
from cabwatch.data.lists import open_list
from cabwatch.data.reading import DataLike, read_dataset, view_for
from cabwatch.data.spans import find_spans
from cabwatch.errors import InputError
from cabwatch.inference.lineage import LabelSource, relative
from cabwatch.media import cards, images
from cabwatch.media.view import Region, RegionLike
from cabwatch.progress import log
from cabwatch.signals.model import Model
from cabwatch.storage import SAMPLE_MARKER, digest, find_files
from cabwatch.training.reviewed import is_results, read_reviewed


def read_labels(
    model: Model,
    data: DataLike,
    extractor: FrameExtractor,
    view: str | None = None,
    rate: float | None = None,
) -> Dataset:
    """Labelled frames, spans or reviewed results, in the model's terms where it has any."""
    if is_results(data):
        dataset = read_reviewed(Path(str(data)), extractor)
    else:
        dataset = read_dataset(
            data,
            view=view or view_for(data, model.manifest.settings.get("view")),
            rate=rate,
            region=extractor.region,
            stream=extractor.stream,
            safe_class=model.safe_class,
            frames=extractor.folder,
            threads=extractor.threads,
        )
    names = {label: model.manifest.class_for(label) or label for label in dataset.classes}
    return replace(dataset, frames=tuple(replace(f, label=names[f.label]) for f in dataset.frames))


def label_source(
    dataset: Dataset,
    out: Path,
    region: RegionLike | None,
    stream: int | None,
    rate: float | None = None,
) -> LabelSource:
    area = None if region is None else str(Region.of(region))
    return LabelSource(relative(dataset.source, out), dataset.view, rate, area, stream)


def learnt_frames(model: Model, work: Path) -> Sequence[Frame]:
    """The frames that the model was last trained or adapted on, as they are labelled now."""
    if not (source := model.manifest.labels):
        return ()
    path = (model.folder / source.path).resolve()
    extractor = FrameExtractor(work / digest(source), source.region, source.stream, model.threads)
    try:
        dataset = read_labels(model, path, extractor, source.view, source.rate)
    except InputError, OSError:
        dataset = Dataset(path, ())
    frames = fingerprints.verify(dataset, model.threads).frames
    # Only those that it has seen: the rest of that data may be kept for testing.
    is_seen = fingerprints.equals(fingerprints.stack(frames), model.fingerprints)
    found = [frame for frame in compress(frames, is_seen) if frame.label in model.classes]
    if not found:
        log.warning(
            f"The frames that {model.name} learnt from are no longer at {path}. If you still have "
            "them, name their folder beside the footage, so that your labels count."
        )
    return found


def is_labelled(path: Path, model: Model) -> bool:
    """Whether it is a table, a sample, reviewed results, or folders of the model's classes."""
    if not path.is_dir():
        return path.is_file() and bool(find_spans(path) or tables.find_tables(path, open_list))
    if (path / SAMPLE_MARKER).exists():
        return True
    # A card is still footage when a sample or results have been put in it.
    files = cards.included(find_files(path, images.SUFFIXES | cards.SUFFIXES), path, ())
    if any(file.suffix.lower() in cards.SUFFIXES for file in files):
        return False
    classes = set(map(model.manifest.class_for, {file.parent.name for file in files}))
    return is_results(path) or (model.safe_class in classes and len(classes - {None}) > 1)
