"""The paper's Figure 3, a picture of each augmentation, and Figure 4, accuracy by ratio."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from cabwatch.media.images import encode_jpeg, prepare
from cabwatch.methods.pqdaf.rejection import Samples
from cabwatch.report import plots
from cabwatch.report.pages import data_url
from cabwatch.report.study import Picture
from cabwatch.studies.pqdaf import paper, rivals
from cabwatch.studies.pqdaf.tables import PROTOCOLS, Tables
from cabwatch.studies.pqdaf.trials import REAL, Trial

_SIZE, _SHOWN = (120, 160), 3


def augmentations(samples: Samples) -> list[Picture]:
    """The same few frames under each one that changes pixels, which Manifold Mixup does not."""
    shown = (samples.kept or samples.tried)[:_SHOWN]
    real, made = (
        np.stack([prepare(path, _SIZE) for path in paths])
        for paths in ([one.request.pose.path for one in shown], [one.frame.path for one in shown])
    )
    strips = {"real": real}
    for name in (rivals.AUGMIX, rivals.MIXUP, rivals.CUTMIX):
        torch.manual_seed(0)
        images, _ = rivals.mixed(torch.from_numpy(real), name, lambda f: f.movedim(3, 1).float())
        strips[name] = images.movedim(1, 3).byte().numpy()
    strips["generated" if samples.kept else "generated, and rejected"] = made
    return [
        Picture(name, data_url(encode_jpeg(np.ascontiguousarray(np.hstack(list(strip))), 88)))
        for name, strip in strips.items()
    ]


def ratios(tables: Tables, trials: Sequence[Trial]) -> list[Picture]:
    """Each point stands at the ratio that was reached."""

    def plot(caption: str, points: Iterable[tuple[str, float, float | None]]) -> Picture:
        known = [(model, x, 100 * y) for model, x, y in points if y is not None]
        curves = {
            name: ([x for m, x, _ in known if m == name], [y for m, _, y in known if m == name])
            for name, _, _ in known
        }
        return plots.lines(caption, "generated frames for each real one", "% right", curves)

    published = (
        (name, ratio, figure)
        for name, (_, figures) in paper.BACKBONES.items()
        for ratio, figure in zip((0, *paper.RATIOS), figures, strict=True)
    )
    ours = [
        plot(
            protocol.capitalize(),
            ((t.model, tables.ratio(t), tables.accuracy(t, protocol)) for t in trials),
        )
        for protocol in PROTOCOLS
        if tables.accuracy(REAL, protocol) is not None
    ]
    return [*ours, plot("The paper's", published)]
