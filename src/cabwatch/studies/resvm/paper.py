"""What ReSVM's paper reports, in its Tables 2, 4 and 6: for State Farm, and then for DrivFace."""

from typing import NamedTuple

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset
from cabwatch.data.drivface import GAZES
from cabwatch.methods.settings import Classifier


class Published(NamedTuple):
    backbone: str
    """In timm."""
    classifier: Classifier
    accuracy: tuple[float, float] | None = None
    seconds: tuple[int, int] | None = None


RESVM, RESNET = "ReSVM", "resnet50.a1_in1k"
OURS = Published(RESNET, "svm", (0.955, 0.9344), (720, 951))
NETWORKS = {
    "ResNet-50": Published(RESNET, "softmax", (0.89, 0.8761), (40, 60)),
    "ResNet-101": Published("resnet101.a1h_in1k", "softmax", (0.86, 0.459), (840, 120)),
    "VGG-19": Published("vgg19.tv_in1k", "softmax", (0.9215, 0.3934), (86_700, 11_460)),
    "MobileNet": Published(
        "mobilenetv1_100.ra4_e3600_r224_in1k", "softmax", (0.95, 0.8033), (6840, 1050)
    ),
    "MobileNetV2": Published("mobilenetv2_100.ra_in1k", "softmax"),
    "InceptionV3": Published("inception_v3.tv_in1k", "softmax", (0.94, 0.8525), (18_540, 2130)),
    "Xception": Published("legacy_xception.tf_in1k", "softmax", (0.94, 0.8525), (35_100, 4380)),
}
"""MobileNetV2 is not in the paper."""
CLASSIFIERS = {
    "ID3 tree": Published(RESNET, "tree", (0.775, 0.7377)),
    "MLP": Published(RESNET, "mlp", (0.84, 0.7213)),
    "AdaBoost": Published(RESNET, "adaboost", (0.33, 0.6229)),
    "naive Bayes": Published(RESNET, "bayes", (0.73, 0.754)),
    "random forest": Published(RESNET, "forest", (0.915, 0.885)),
    "k-NN": Published(RESNET, "knn", (0.91, 0.8688)),
}
STATE_FARM, DRIVFACE = 0, 1


def column_for(data: Dataset) -> int | None:
    """Which of the paper's data sets has these classes."""
    known = {frozenset(behaviours.STATE_FARM): STATE_FARM, frozenset(GAZES.values()): DRIVFACE}
    return known.get(frozenset(data.classes))
