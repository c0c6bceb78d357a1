"""Results on standard output."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cabwatch.inference.lineage import BeforeAndAfter
    from cabwatch.metrics.comparison import Comparison
    from cabwatch.signals.model import Model


def print_json(result: Any) -> None:
    print(json.dumps(asdict(result)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for first, *others in lines:
        numbers = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *numbers]).rstrip())


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def print_saved(model: Model) -> None:
    manifest, accuracy = model.manifest, model.settings.validation_accuracy
    print(f"Saved {model.folder}: {manifest.method}, {manifest.parameters:,} parameters.")
    if accuracy is not None:
        print(f"{manifest.validation_meaning}: {accuracy:.1%}")
    if parent := manifest.parent:
        print(parent.meaning)
        _print_before_and_after(parent.by_class, "frames")
        if parent.warning:
            print(f"\n{parent.warning}")


def print_comparison(comparison: Comparison | None) -> None:
    if not comparison:
        return
    print(f"\nBefore is {comparison.parent}, and after is this model.")
    _print_before_and_after(comparison.by_class, comparison.counted)
    if comparison.wrong_alerts:
        print("\nWrong alerts: {} before, {} after.".format(*comparison.wrong_alerts))
    if comparison.warning:
        print(f"\n{comparison.warning}")


def _print_before_and_after(by_class: Mapping[str, BeforeAndAfter], counted: str) -> None:
    print_table(
        ("class", counted, "right before", "right after", ""),
        (
            (name, one.total, one.before, one.after, "worse" * one.is_worse)
            for name, one in by_class.items()
        ),
    )
