from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import percent, print_comparison, print_json, print_table

if TYPE_CHECKING:
    from cabwatch.evaluation.submission import ChallengeScores
    from cabwatch.metrics.clips import ClipScores
    from cabwatch.metrics.events import EventScores
    from cabwatch.metrics.results import Evaluation
    from cabwatch.signals.model import Model


def evaluate(
    model: options.ModelFolder,
    data: options.DataOrSpans,
    as_json: options.Json = False,
    fast: options.Fast = False,
    out: Annotated[Path | None, Option(help="A folder for the HTML report.")] = None,
    drivers: Annotated[str, Option(metavar="A,B", help="Score only these drivers' frames.")] = "",
    include_seen: Annotated[
        bool, Option("--include-seen", help="Also score what the model was trained on.")
    ] = False,
    parent: Annotated[
        str | None, Option(metavar="MODEL", help="To compare with. [default: the model's parent]")
    ] = None,
    no_parent: Annotated[bool, Option("--no-parent", help="Score this model alone.")] = False,
    challenge: Annotated[
        Path | None,
        Option(metavar="FILE", help="Watch SynDD's videos, and write the AI City result file."),
    ] = None,
    view: Annotated[str | None, Option(help="SynDD's camera. [default: the model's]")] = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    alerts: options.Alerts = None,
    rate: options.Rate = None,
    region: options.Region = None,
    mirror: options.Mirror = False,
    stream: options.Stream = None,
    face: options.Face = None,
    fps: options.Fps = None,
    timezone: options.Timezone = None,
) -> None:
    """Score a model on drivers that it has not seen."""
    from cabwatch.data.clips import find_clips
    from cabwatch.data.spans import find_spans
    from cabwatch.data.syndd.annotations import find_syndd
    from cabwatch.evaluation.clips import columns_for

    loaded = cabwatch.load(model, threads, fast, alerts, device)
    settings = cabwatch.WatchSettings(
        alerts, rate, region, mirror, stream, face=face, fps=fps, timezone=timezone
    )
    other: Model | bool = not no_parent
    if parent and other:
        other = cabwatch.load(parent, threads, settings=alerts, device=device)
    if challenge:
        if drivers or out or parent:
            raise BadParameter("--challenge takes no --drivers, --parent or --out.")
        entry = cabwatch.challenge(
            loaded, data, challenge, settings, view=view, include_seen=include_seen
        )
        (print_json if as_json else _print_entry)(entry)
        failed = bool(entry.problems)
    elif annotations := find_spans(data):
        if drivers or view:
            raise BadParameter("DATA is a list of spans, which takes no --drivers or --view.")
        scores = cabwatch.evaluate_videos(
            loaded, annotations, out, settings, include_seen=include_seen, parent=other
        )
        (print_json if as_json else _print_events)(scores)
        failed = bool(scores.problems)
    elif table := find_clips(data, columns_for(loaded)):
        if drivers or view:
            raise BadParameter("DATA is a table of clips, which takes no --drivers or --view.")
        counts = cabwatch.evaluate_clips(
            loaded, table, out, settings, include_seen=include_seen, parent=other
        )
        (print_json if as_json else _print_clips)(counts)
        failed = bool(counts.problems)
    else:
        sampled = bool(find_syndd(data))
        if mirror or face or stream is not None or (region and not sampled):
            raise BadParameter("--region, --mirror, --face and --stream are for watched videos.")
        result = cabwatch.evaluate(
            loaded,
            data,
            out,
            drivers=drivers,
            include_seen=include_seen,
            view=view,
            rate=rate if sampled else None,
            region=region,
            parent=other,
        )
        (print_json if as_json else _print_frames)(result)
        failed = False
    if out and not as_json:
        print(f"\nReport: {out / 'report.html'}")
    raise Exit(int(failed))


def _print_frames(result: Evaluation) -> None:
    spread = ""
    if result.accuracy_interval:
        spread = f" ({' to '.join(map(percent, result.accuracy_interval))} over drivers)"
    print(f"Accuracy, {result.split}: {result.accuracy:.1%}{spread} on {result.frames:,} frames")
    print(
        f"Macro F1 {result.macro_f1:.1%}, log loss {result.log_loss:.3f}, calibration error "
        f"{result.calibration_error:.1%}, {result.cannot_see:,} frames marked cannot_see"
    )
    print_table(
        ("class", "frames", "precision", "recall", "F1"),
        (
            (name, one.frames, *map(percent, (one.precision, one.recall, one.f1)))
            for name, one in result.by_class.items()
        ),
    )
    if result.by_driver:
        print_table(
            ("driver", "frames", "accuracy", "log loss"),
            (
                (name, one.frames, percent(one.accuracy), f"{one.log_loss:.3f}")
                for name, one in result.by_driver.items()
            ),
        )
    print_comparison(result.comparison)


def _print_clips(scores: ClipScores) -> None:
    total = scores.total
    print(
        f"Clips: {total.clips}, {scores.split}. {total.found} of {total.shown} behaviours found. "
        f"{total.false_events} clips have a false event, and {total.false_alerts} a false alert."
    )
    for heading, rows in (("behaviour", scores.by_behaviour), ("cab", scores.by_cab)):
        if rows:
            print_table(
                (heading, "found", "false events", "false alerts"),
                (
                    (name, f"{one.found} of {one.shown}", one.false_events, one.false_alerts)
                    for name, one in rows.items()
                ),
            )
    print_comparison(scores.comparison)


def _print_entry(entry: ChallengeScores) -> None:
    print(f"{entry.activities:,} activities in {entry.videos} videos, {entry.split}.")
    if entry.annotated_videos:
        print(
            f"On the {entry.annotated_videos} with annotations: F1 {entry.f1:.4f} (2022's score), "
            f"overlap {entry.overlap:.4f} (later years')."
        )


def _print_events(scores: EventScores) -> None:
    def number(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    print(
        f"Videos: {scores.videos}, {scores.split}. {scores.spans} spans in "
        f"{scores.hours * 60:.1f} minutes, of which {scores.unseen_hours * 60:.1f} were not seen."
    )
    rows = {
        "activity precision": percent(scores.precision),
        "activity recall": percent(scores.recall),
        "alert precision": percent(scores.alert_precision),
        "alert recall": percent(scores.alert_recall),
        "alerts on time": percent(scores.alerts_on_time),
        "misnamed alerts": scores.misnamed_alerts,
        "false alerts an hour": number(scores.false_alerts_per_hour),
        "median delay, s": number(scores.delay),
        "longest delay, s": number(scores.max_delay),
    }
    print_table(("score", ""), rows.items())
    print_table(
        ("class", "spans", "found", "wrong alerts"),
        ((name, one.spans, one.found, one.wrong_alerts) for name, one in scores.by_class.items()),
    )
    print_comparison(scores.comparison)
