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
        str,
        Option(
            callback=options.one_of(PRESETS), help="quick takes hours on a CPU. paper needs a GPU."
        ),
    ] = "quick",
    seeds: Annotated[int | None, Option(min=1, help="[default: 1; paper: 3]")] = None,
    methods: Annotated[
        list[str] | None, Option("--method", help="For compare: train only this. [default: all]")
    ] = None,
    folds: Annotated[
        list[int] | None,
        Option("--fold", min=1, help="For compare: train only on this. [default: all]"),
    ] = None,
    pairs: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of kid3 or pqdaf.")
    ] = None,
    scorer: options.Scorer = None,
    threshold: options.Threshold = None,
    safe_class: options.SafeClass = None,
    view: options.View = None,
    rate: options.SpanRate = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Run a paper's experiments, or compare every method. Run it again to resume."""
    from cabwatch.studies.running import parse_settings

    findings = cabwatch.study(
        name,
        data,
        out,
        preset,
        seeds=seeds,
        methods=methods or (),
        folds=folds or (),
        **parse_settings(name, preset, pairs or ()),
        scorer=scorer,
        threshold=threshold,
        safe_class=safe_class,
        view=view,
        rate=rate,
        threads=threads,
        device=device,
    )
    print(f"{findings.title}: {findings.report}")
