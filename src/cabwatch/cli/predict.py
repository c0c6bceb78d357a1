import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import cabwatch
from cabwatch.cli import options


def predict(
    model: options.ModelFolder,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Image files or folders.")],
    as_json: options.Json = False,
    fast: options.Fast = False,
    out: Annotated[Path | None, Option(help="A folder for pictures of where it looked.")] = None,
    settings: options.Alerts = None,
    threads: options.Threads = None,
) -> None:
    """Name the behaviour in each image."""
    failed = False
    for result in cabwatch.predict(cabwatch.load(model, threads, fast, settings), paths, out):
        file, seen = str(result.file), result.prediction
        failed |= seen is None
        if seen is None and as_json:
            print(json.dumps({"file": file, "error": result.error}))
        elif seen is None:
            print(f"{file}: {result.error}", file=sys.stderr)
        elif as_json:
            print(json.dumps({"file": file} | vars(seen)))
        else:
            doubt = f"\tcannot see: {seen.cannot_see}" if seen.cannot_see else ""
            print(f"{file}\t{seen.label}\t{seen.confidence:.1%}{doubt}")
    raise Exit(int(failed))
