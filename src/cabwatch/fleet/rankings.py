"""Ranking drivers, vehicles and drives by their alerts for each hour of driving that was seen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from cabwatch.data.dataset import driver_key
from cabwatch.decisions.drives import Decisions
from cabwatch.errors import InputError, Problem
from cabwatch.fleet.stints import Stint, stints
from cabwatch.fleet.unfilmed import Unfilmed, read_unfilmed
from cabwatch.report.pages import PAGE, render
from cabwatch.report.parquet import event_table
from cabwatch.report.results import FLEET_TABLE, PARQUET, RANKING, Summary, VideoEntry
from cabwatch.report.rows import EventRow
from cabwatch.report.spreadsheets import write_csv
from cabwatch.report.tables import event_csv

_LEAST_SEEN = 0.5
_ENOUGH_DRIVING = 1800.0
"""In less time than this, one alert more or fewer changes the rate by over 2 an hour."""
_HEADER = (
    *("of", "name", "rank", "alerts_an_hour_seen", "alerts", "seen_s", "not_seen_s", "drives"),
    *("driving_s", "rate_low", "rate_high", "evidence"),
)


@dataclass
class RankingRow:
    name: str | None
    alerts: int = 0
    seconds: float = 0.0
    unseen: float = 0.0
    slow: float = 0.0
    driving: float = 0.0
    """Seconds seen, less those below the speed limit."""
    drives: dict[str, None] = field(default_factory=dict)
    drivers: dict[str | None, None] = field(default_factory=dict)
    first: VideoEntry | None = None
    rank: int | None = None
    """1 has the most alerts an hour. None has no rate."""

    def add(self, stint: Stint, drive: str) -> None:
        self.alerts += stint.alerts
        for name in ("seconds", "unseen", "slow", "driving"):
            setattr(self, name, getattr(self, name) + getattr(stint, name))
        self.drives[drive] = self.drivers[stint.driver] = None
        self.first = self.first or stint.video

    @property
    def seen(self) -> float:
        return max(0.0, self.seconds - self.unseen)

    @property
    def evidence(self) -> str:
        if not self.drives:
            return "no footage"
        if self.driving < 1 <= self.slow > self.seconds - 1:
            return "not driving"
        if self.driving < max(1e-3, _LEAST_SEEN * (self.seconds - self.slow)):
            return "seen too little"
        return "thin" if self.driving < _ENOUGH_DRIVING else "enough"

    @property
    def rate(self) -> float | None:
        is_known = self.evidence in {"thin", "enough"}
        return round(3600 * self.alerts / self.driving, 2) if is_known else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The exact 95% interval of a Poisson rate."""
        if self.rate is None:
            return None
        from scipy.special import gammaincinv  # It is slow to import, and one drive needs none.

        low = gammaincinv(self.alerts, 0.025) if self.alerts else 0.0
        high, hours = gammaincinv(self.alerts + 1, 0.975), self.driving / 3600
        return round(float(low / hours), 2), round(float(high / hours), 2)


def write_fleet(out: Path, summaries: dict[Path, Summary]) -> None:
    """Each video counts once, from the newest of the drives that finished it."""
    tables: dict[str, dict[str, RankingRow]] = {"driver": {}, "vehicle": {}, "drive": {}}
    everything, problems, counted = RankingRow(None), [], set[str]()
    decisions = Decisions.read(out)
    with event_table(out / PARQUET) as add_parquet, event_csv(out / FLEET_TABLE) as add_csv:
        for folder in _in_order(summaries):
            summary = summaries[folder]
            try:
                drive = decisions.apply(folder, summary)
                own = stints(drive.summary, drive.rows())
            except (InputError, OSError) as error:
                problems.append(Problem(folder.name, None, f"left out: {error}"))
                continue
            own = [one for one in own if not one.video.digest or one.video.digest not in counted]
            counted.update(video.digest for video in summary.videos)
            problems += (*summary.problems, *summary.warnings) if own else ()
            for stint in own:
                video = stint.video
                names = {"driver": stint.driver, "vehicle": video.vehicle, "drive": folder.name}
                everything.add(stint, folder.name)
                for kind, name in names.items():
                    key = folder.name if kind == "drive" else driver_key(name or "")
                    tables[kind].setdefault(key, RankingRow(name)).add(stint, folder.name)
                for event in stint.events:
                    assert isinstance(event, EventRow)
                    add_parquet(event, folder.name)
                    add_csv(event, folder.name)
    add_unfilmed(tables, unfilmed := read_unfilmed(out))
    rankings = {kind: ranked(rows) for kind, rows in tables.items() if set(rows) - {""}}
    _write_ranking(out / RANKING, rankings)
    render(
        "fleet.html",
        out / PAGE,
        everything=everything,
        tables=rankings,
        problems=problems,
        unfilmed=unfilmed,
        setups=len({one.settings_digest for one in summaries.values()} - {None}),
        unfinished={folder.name for folder, one in summaries.items() if not one.complete},
        link=lambda name: (
            (out / name / PAGE).exists() and quote(f"{name}/{PAGE}", errors="replace")
        ),
    )


def newest_first[Key](summaries: Mapping[Key, Summary]) -> list[Key]:
    """Finished drives come before the others."""
    return sorted(summaries, key=lambda one: (summaries[one].complete, summaries[one].began))[::-1]


def _in_order(summaries: Mapping[Path, Summary]) -> list[Path]:
    """By name, so that the tables do not depend on the order of runs, unless videos are shared."""
    uses = Counter(video.digest for summary in summaries.values() for video in summary.videos)
    sharing = {f: s for f, s in summaries.items() if any(uses[v.digest] > 1 for v in s.videos)}
    return [*sorted(summaries.keys() - sharing.keys()), *newest_first(sharing)]


def add_unfilmed(tables: dict[str, dict[str, RankingRow]], unfilmed: Sequence[Unfilmed]) -> None:
    for shift in unfilmed:
        for kind, name in (("driver", shift.driver), ("vehicle", shift.vehicle)):
            row = name and tables[kind].setdefault(driver_key(name), RankingRow(name))
            if row and not row.drives:
                row.seconds = row.unseen = row.unseen + shift.seconds


def ranked(rows: dict[str, RankingRow]) -> list[RankingRow]:
    """Those too little seen come first: a covered lens must not pass for a safe driver.

    Thin evidence comes last, by the least rate that it shows, so that luck tops no list.
    """

    def order(row: RankingRow) -> tuple[int, float]:
        if row.rate is None or row.interval is None:
            return 3 if row.evidence == "not driving" else 0, -row.unseen
        return (1, -row.rate) if row.evidence == "enough" else (2, -row.interval[0])

    ordered = sorted(rows.values(), key=lambda row: (order(row), row.name or ""))
    ranks: dict[tuple[str, float | None], int] = {}
    for place, row in enumerate((row for row in ordered if row.rate is not None), 1):
        row.rank = ranks.setdefault((row.evidence, row.rate), place)
    return sorted(ordered, key=lambda row: (order(row)[0], row.rank or 0))


def _write_ranking(path: Path, tables: dict[str, list[RankingRow]]) -> None:
    rows = (
        (
            kind,
            row.name,
            row.rank,
            row.rate,
            row.alerts,
            round(row.seen, 1),
            round(row.unseen, 1),
            len(row.drives),
            round(row.driving, 1),
            *(row.interval or (None, None)),
            row.evidence,
        )
        for kind, own in tables.items()
        for row in own
    )
    write_csv(path, _HEADER, rows)
