"""What C-DIRA's paper reports, in its Tables 2 to 4."""

from typing import NamedTuple


class Published(NamedTuple):
    backbone: str | None
    """In timm."""
    accuracy: float
    millions: float
    giga_flops: float
    h100_ms: float


CDIRA, MOBILENET = "C-DIRA", "MobileNetV3-small"
NETWORKS = {
    CDIRA: Published(None, 0.992, 2.165, 0.061, 1.724),
    MOBILENET: Published("mobilenetv3_small_100.lamb_in1k", 0.995, 2.553, 0.062, 1.599),
    "SwiftFormer-S": Published("swiftformer_xs.dist_in1k", 0.985, 3.032, 0.608, 2.787),
    "MambaOut-Femto": Published("mambaout_femto.in1k", 0.995, 6.163, 1.153, 1.969),
    "MobileViT-XS": Published("mobilevit_xs.cvnets_in1k", 0.983, 3.016, 0.531, 2.849),
    "USH": Published(None, 0.907, 5.008, 0.980, 2.428),
}
REMARKS = {
    "SwiftFormer-S": "timm's `swiftformer_xs`, which has the paper's 3.03 M parameters",
    "MobileViT-XS": "stands in for the paper's MobileViTv3-XS, which timm lacks",
    "USH": "not run: we found no public description",
}
NO_ROI, NO_ADVERSARY, NO_ROUTING = (
    "C-DIRA without the ROI path",
    "C-DIRA without the adversary",
    "C-DIRA without routing",
)
ABLATIONS = {NO_ROI: 0.990, NO_ADVERSARY: 0.987, NO_ROUTING: 0.991}
ROI_SHARE = 0.022
