"""Draw accuracy against time from the tables in docs/results.md. It needs matplotlib."""

import re
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parent.parent / "docs"
OURS = ("`edge --fast`", "`edge`", "`accurate`")
PEERS = {"The tuned peer": "tuned peer", "Ultralytics": "YOLO26n-cls", "The usual": "the usual"}


def numbers(section: str, row: str, column: int) -> list[float]:
    """Those in one cell of the first row, below a heading, that begins with `row`."""
    lines = (DOCS / "results.md").read_text().split(f"\n## {section}")[1].splitlines()
    cells = next(line for line in lines if line.startswith(f"| {row}")).split("|")[1:]
    return [float(found) for found in re.findall(r"\d+\.?\d*", cells[column])]


def main() -> None:
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    for row in OURS:
        (mean, low, high), (ms,) = numbers("Accuracy", row, 5), numbers("Speed", row, 1)
        axes.errorbar(ms, mean, [[mean - low], [high - mean]], fmt="o", color="#1f5fa8", capsize=3)
        axes.annotate(row.strip("`"), (ms, high), (0, 4), textcoords="offset points", ha="center")
    for row, name in PEERS.items():
        (ms,) = numbers("Speed", row, 1)
        axes.axvline(ms, color="grey", linestyle=":")
        axes.text(ms * 1.04, 80.4, name, rotation=90, color="dimgrey")
    axes.set(xscale="log", xlim=(1, 200), ylim=(80, 100))
    axes.set(xlabel="ms from JPEG bytes to label, one thread", ylabel="% right, unseen drivers")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "accuracy-and-time.png", dpi=110)


if __name__ == "__main__":
    main()
