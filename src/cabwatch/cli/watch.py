import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import cabwatch
from cabwatch.cli import options

if TYPE_CHECKING:
    from cabwatch.monitor.events import Event

_INTERRUPTED = 130


def watch(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...", help="Videos, folders, RTSP or HTTP URLs, or a webcam's number."
        ),
    ],
    out: Annotated[
        Path | None,
        Option(help="A folder for the events and the report. [default: runs/drives/NAME]"),
    ] = None,
    model: options.Model = "zero-shot",
    alerts: options.Alerts = None,
    rate: options.Rate = None,
    region: options.Region = None,
    mirror: options.Mirror = False,
    stream: options.Stream = None,
    include: options.Include = None,
    duration: Annotated[
        float | None, Option(min=0.01, metavar="SECONDS", help="Stop after this much of a source.")
    ] = None,
    clips: Annotated[bool, Option("--clips", help="Cut a clip of each event.")] = False,
    annotate: Annotated[bool, Option("--annotate", help="Write the video with labels on.")] = False,
    explain: options.Explain = False,
    as_json: options.Json = False,
    fast: options.Fast = False,
    threads: options.Threads = None,
    force: Annotated[bool, Option("--force", help="Replace other results at --out.")] = False,
) -> None:
    """Find behaviours and alerts in footage or a live camera."""
    from cabwatch.report.pages import clock

    def show(source: str, event: "Event") -> None:
        when = f"{clock(event.start)} {'now' if event.ongoing else f'to {clock(event.end)}'}"
        rule = f" ({event.rule}, level {event.level})" if event.rule else ""
        line = f"{source}  {when}  {event.kind}  {event.label}{rule}"
        print(event.to_json() if as_json else line, flush=True)
        if event.message and event.label not in advised:
            advised.add(event.label)
            print(event.message, file=sys.stderr)

    advised: set[str] = set()
    settings = cabwatch.WatchSettings(
        alerts, rate, region, mirror, stream, include or (), duration, threads
    )
    first = Path(sources[0])
    out = out or Path("runs/drives", first.resolve().stem if first.exists() else "live")
    loaded = cabwatch.load(model, threads, fast, alerts) if fast else model
    recordings = cabwatch.record(
        sources,
        loaded,
        out,
        settings,
        clips=clips,
        annotate=annotate,
        explain=explain,
        force=force,
        on_event=show,
    )
    problems = [problem for done in recordings for problem in done.summary.problems]
    for problem in (*(w for done in recordings for w in done.summary.warnings), *problems):
        print(problem, file=sys.stderr)
    print(
        f"Alerts: {sum(done.alerts for done in recordings)} in "
        f"{clock(sum(done.summary.duration for done in recordings))}, of which "
        f"{clock(sum(done.unseen for done in recordings))} not seen. Report: {out / 'report.html'}",
        file=sys.stderr if as_json else sys.stdout,
    )
    complete = recordings and all(done.summary.complete for done in recordings)
    raise Exit(int(bool(problems)) if complete else _INTERRUPTED)
