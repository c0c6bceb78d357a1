"""Recording a model's parent, and finding it again to compare the two."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from cabwatch.alerts.settings import SettingsLike
from cabwatch.errors import InputError
from cabwatch.inference.lineage import BeforeAndAfter, Parent, relative, worse_in
from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.progress import log
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.storage import cache_folder


def parent_record(
    parent: Model,
    out: Path,
    judged_by: Literal["labels", "teacher"],
    by_class: dict[str, BeforeAndAfter],
    lost: Sequence[str],
    mended: Collection[str] = (),
) -> Parent:
    """What the parent was known to miss is missed still, but for the `mended` classes."""
    is_cached = parent.folder.resolve().is_relative_to(cache_folder().resolve())
    own = parent.manifest.parent
    inherited = [name for name in (own.lost if own else ()) if name not in mended]
    return Parent(
        ZERO_SHOT if is_cached and parent.name == ZERO_SHOT else relative(parent.folder, out),
        parent.key,
        judged_by,
        by_class,
        worse_in(by_class),
        tuple(dict.fromkeys((*inherited, *lost))),
    )


def parent_of(model: Model, given: ModelLike | bool, settings: SettingsLike = None) -> Model | None:
    """The model to compare with: the one `given`, none for False, or for True its own parent."""
    if not isinstance(given, bool):
        return load(given, model.threads, settings=settings, device=model.device)
    if not (given and (record := model.manifest.parent)):
        return None
    place = ZERO_SHOT if record.path == ZERO_SHOT else (model.folder / record.path).resolve()
    try:
        parent = load(place, model.threads, settings=settings, device=model.device)
    except InputError:
        parent = None
    if not parent or parent.key != record.key:
        log.warning(f"Its parent, {place}, has gone or changed. To compare, name it with --parent.")
        return None
    log.info(f"Its parent, {parent.name}, is scored too. --no-parent skips that.")
    return parent
