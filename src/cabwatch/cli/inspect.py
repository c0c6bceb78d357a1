from typer import Exit

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import print_json, print_table

_PROBLEMS_SHOWN = 50


def inspect(data: options.Data, as_json: options.Json = False) -> None:
    """Show what a data set holds, its problems and its leaks."""
    found = cabwatch.inspect(data)
    if as_json:
        print_json(found)
    else:
        drivers = f"{len(found.drivers)} drivers" if found.drivers else "no driver ids"
        print(f"{found.frames:,} frames, {len(found.classes)} classes, {drivers}.")
        print(f"Near-duplicates of other frames: {found.near_duplicates:,}")
        print(f"Safe driving: {found.safe_class or 'not recognised; pass --safe-class to train'}")
        for title, counts in (
            ("class", found.frames_by_class),
            ("driver", found.frames_by_driver),
            ("part", found.frames_by_part),
        ):
            if counts:
                print_table((title, "frames"), counts.items())
        print(f"\nProblems: {len(found.problems):,}", *found.problems[:_PROBLEMS_SHOWN], sep="\n")
        if len(found.problems) > _PROBLEMS_SHOWN:
            print("Pass --json for the rest.")
    raise Exit(int(not found.frames))
