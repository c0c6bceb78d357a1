"""The plots of studies."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from cabwatch.report.pages import data_url
from cabwatch.report.study import Picture

_STYLE = {
    "text.parse_math": False,  # A class's name may hold a dollar sign.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 7.5,
}
_MOST_IN_A_LEGEND = 12


def lines(
    caption: str, across: str, up: str, curves: Mapping[str, tuple[ArrayLike, ArrayLike]]
) -> Picture:
    with _axes(across, up) as axes:
        for name, (xs, ys) in curves.items():
            axes.plot(xs, ys, marker="o" if np.size(xs) < 12 else "", markersize=3, label=name)
        return _picture(caption, axes)


def bars(
    caption: str, across: str, groups: Sequence[str], series: Mapping[str, Sequence[float]]
) -> Picture:
    """A row of bars for each group, with one bar from each series."""
    with _axes(across, "") as axes:
        places, thickness = np.arange(len(groups)), 0.8 / len(series)
        for number, (name, values) in enumerate(series.items()):
            axes.barh(
                places - 0.4 + number * thickness, values, thickness, align="edge", label=name
            )
        axes.set_yticks(places, groups)
        axes.invert_yaxis()
        return _picture(caption, axes)


def scatter(
    caption: str, across: str, up: str, points: np.ndarray, kinds: Sequence[str]
) -> Picture:
    with _axes(across, up) as axes:
        names = list(dict.fromkeys(kinds))
        colours = matplotlib.colormaps["tab10" if len(names) <= 10 else "tab20"]
        for number, name in enumerate(names):
            own = points[np.array(kinds) == name]
            axes.scatter(
                own[:, 0], own[:, 1], s=5, color=colours(number % 20), linewidths=0, label=name
            )
        return _picture(caption, axes)


@contextmanager
def _axes(across: str, up: str) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure((4.2, 3.8), layout="constrained").add_subplot(xlabel=across, ylabel=up)


def _picture(caption: str, axes: Axes) -> Picture:
    figure, png = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    if 0 < len(names := axes.get_legend_handles_labels()[1]) <= _MOST_IN_A_LEGEND:
        columns = 3 if max(map(len, names)) < 20 else 2
        figure.legend(loc="outside lower center", ncols=columns, frameon=False, markerscale=1.5)
    figure.savefig(png, format="png", dpi=150)
    return Picture(caption, data_url(png.getvalue(), "png"))
