"""Weeks of footage, and what a fleet's results folder says of them."""

import contextlib
import csv
import time

import psutil
from footage import film

import cabwatch

CALM = [("safe", 20)]
TEXTS = [("safe", 5), ("phone_right", 5), ("safe", 10)]


def drive(path, alerts, spare=0):
    """20 s for each alert. `spare` seconds of safe driving make its content its own."""
    return film(path, [*(TEXTS * alerts or CALM), ("safe", spare)], fps=5)


def ranking(out, of):
    rows = csv.DictReader((out / "fleet.csv").read_text().splitlines())
    return {row["name"]: row for row in rows if row["of"] == of}


def alerts(out, of="drive"):
    return {name: int(row["alerts"]) for name, row in ranking(out, of).items()}


def events(out):
    return {p.parent.name: list(cabwatch.read_events(p)) for p in out.glob("*/events.jsonl")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def writer_of(out, parent=None):
    """The process, below this one, that is half-way through an event file in `out`."""
    for process in psutil.Process(parent).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            for file in process.open_files():
                is_ours = file.path.startswith(str(out)) and file.path.endswith("events.jsonl")
                if is_ours and file.mode == "w" and file.position:
                    return process
    return None
