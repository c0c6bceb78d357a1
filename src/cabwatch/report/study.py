"""A study's page, and its tables as CSV."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cabwatch.report.pages import PAGE, render
from cabwatch.report.spreadsheets import write_csv

_LINK = re.compile(r'<a href="([\w-]+\.csv)">CSV</a>')


class Estimate(NamedTuple):
    """A value and its 95% interval, if it has one."""

    value: float
    low: float | None = None
    high: float | None = None


Cell = str | int | float | Estimate | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class Picture:
    caption: str
    url: str


@dataclass(frozen=True)
class Section:
    name: str
    """Of its CSV file."""
    title: str
    note: str = ""
    rows: Sequence[Row] = ()
    formats: Mapping[str, str] = field(default_factory=dict)
    """For columns of fractional numbers that are not shares."""
    plots: Sequence[Picture] = ()
    frames: Sequence[Picture] = ()
    folded: bool = False
    """Its table is long, and shown only on a click."""

    @property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(row.get(name) is not None for row in self.rows)]

    def show(self, row: Row, column: str) -> tuple[str, str]:
        """A cell's text, and its interval's."""
        cell, style = row.get(column), self.formats.get(column, ".1%")
        if cell is None or isinstance(cell, str | int):
            return f"{cell:,}" if isinstance(cell, int) else cell or "", ""
        value, low, high = cell if isinstance(cell, Estimate) else Estimate(cell)
        return f"{value:{style}}", "" if low is None else f"{low:{style}} to {high:{style}}"


@dataclass(frozen=True)
class Findings:
    title: str
    notes: Sequence[str]
    sections: Sequence[Section]
    report: Path

    def table(self, name: str) -> Sequence[Row]:
        return {section.name: section.rows for section in self.sections}[name]


def write_study(
    title: str, notes: Sequence[str], sections: Sequence[Section], out: Path
) -> Findings:
    """Tables that an earlier page linked to, and this one does not, are removed."""
    earlier = (out / PAGE).read_text("utf-8", "replace") if (out / PAGE).is_file() else ""
    tables = {f"{section.name}.csv": section for section in sections if section.rows}
    for name, section in tables.items():
        _write_table(section, out / name)
    for name in set(_LINK.findall(earlier)) - tables.keys():
        (out / name).unlink(missing_ok=True)
    page = render("study.html", out / PAGE, title=title, notes=notes, sections=sections)
    return Findings(title, notes, sections, page)


def _write_table(section: Section, path: Path) -> None:
    """An estimate's interval takes two more columns."""
    rows = [dict(row) for row in section.rows]
    header = []
    for column in section.columns:
        names = [column, f"{column}, low", f"{column}, high"]
        estimates = [(row, cell) for row in rows if isinstance(cell := row.get(column), Estimate)]
        for row, estimate in estimates:
            row.update(zip(names, estimate, strict=True))
        header += names if estimates else [column]
    write_csv(path, header, ([_rounded(row.get(name)) for name in header] for row in rows))


def _rounded(cell: Cell) -> Cell:
    return float(f"{cell:.5g}") if isinstance(cell, float) else cell
