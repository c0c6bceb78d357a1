from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cabwatch
from cabwatch.cli import options
from cabwatch.studies import STUDIES
from cabwatch.studies.presets import PRESETS


def study(
    name: Annotated[
        str, Argument(metavar="NAME", callback=options.one_of(STUDIES), help=", ".join(STUDIES))
    ],
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Labelled frames. resvm takes several sets.")
    ],
    out: Annotated[Path, Option(help="The folder for the page and the tables.")],
    preset: Annotated[
        str, Option(callback=options.one_of(PRESETS), help="quick takes an hour, and paper days.")
    ] = "quick",
    seeds: Annotated[int | None, Option(min=1, help="[default: 1; paper: 3]")] = None,
    safe_class: options.SafeClass = None,
    view: options.View = None,
    rate: options.SpanRate = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Run a paper's experiments, or compare every method. Run it again to resume."""
    findings = cabwatch.study(
        name,
        data,
        out,
        preset,
        seeds=seeds,
        safe_class=safe_class,
        view=view,
        rate=rate,
        threads=threads,
        device=device,
    )
    print(f"{findings.title}: {findings.report}")
