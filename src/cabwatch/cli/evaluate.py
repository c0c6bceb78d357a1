from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import percent, print_json, print_table

if TYPE_CHECKING:
    from cabwatch.evaluation.events import EventScores
    from cabwatch.evaluation.results import Evaluation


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
    threads: options.Threads = None,
    alerts: options.Alerts = None,
    rate: options.Rate = None,
    region: options.Region = None,
    mirror: options.Mirror = False,
    stream: options.Stream = None,
) -> None:
    """Score a model on drivers that it has not seen."""
    from cabwatch.data.spans import find_annotations

    loaded = cabwatch.load(model, threads, fast, alerts)
    if annotations := find_annotations(data):
        if drivers:
            raise BadParameter("--drivers is for frames, and DATA is a list of spans.")
        settings = cabwatch.WatchSettings(alerts, rate, region, mirror, stream)
        scores = cabwatch.evaluate_videos(
            loaded, annotations, out, settings, include_seen=include_seen
        )
        (print_json if as_json else _print_events)(scores)
        failed = bool(scores.problems)
    else:
        if region or mirror or stream is not None:
            raise BadParameter("--region, --mirror and --stream are for videos.")
        result = cabwatch.evaluate(loaded, data, out, drivers=drivers, include_seen=include_seen)
        (print_json if as_json else _print_frames)(result)
        failed = False
    if out and not as_json:
        print(f"\nReport: {out / 'report.html'}")
    raise Exit(int(failed))


def _print_frames(result: "Evaluation") -> None:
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


def _print_events(scores: "EventScores") -> None:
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
        "false alerts an hour": number(scores.false_alerts_per_hour),
        "median delay, s": number(scores.delay),
        "longest delay, s": number(scores.max_delay),
    }
    print_table(("score", ""), rows.items())
