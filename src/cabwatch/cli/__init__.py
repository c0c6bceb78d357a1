"""The `cabwatch` command. Each command imports its library function only when it runs."""

import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from cabwatch import launch
from cabwatch.cli import (
    adapt,
    augment,
    bench,
    demo,
    distill,
    evaluate,
    forget,
    inspect,
    predict,
    reference,
    review,
    sample,
    specialize,
    study,
    train,
    watch,
)
from cabwatch.errors import InputError

app = typer.Typer(
    help="Cab footage in; behaviours, alerts and a report out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    watch.watch,
    review.review,
    forget.forget,
    predict.predict,
    train.train,
    evaluate.evaluate,
    inspect.inspect,
    sample.sample,
    specialize.specialize,
    adapt.adapt,
    distill.distill,
    augment.augment,
    study.study,
    bench.bench,
    reference.reference,
):
    app.command(cls=watch.Command if command is watch.watch else None)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cabwatch {version('cabwatch')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Remarks(logging.Handler):
    """Looks standard error up each time, since a progress bar swaps it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    # The matrices are tiny, and the threads that OpenBLAS would start spin on other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("cabwatch")
    log.addHandler(_Remarks())
    log.setLevel(logging.ERROR if launch.rank() else logging.INFO)
    if launch.rank():  # The first process speaks for all.
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    log.propagate = False
    # An exit, unlike the default action, removes temporary pictures and unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="cabwatch")
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
