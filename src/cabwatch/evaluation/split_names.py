"""What an accuracy was measured on. Every result carries one of these."""

from typing import Literal

SplitName = Literal["unseen drivers", "drivers may overlap", "split by frame", "includes seen"]
MEANINGS: dict[SplitName, str] = {
    "unseen drivers": "The model was neither trained nor validated on these drivers.",
    "drivers may overlap": (
        "The model or the data has no driver ids, so the model may know these drivers, and "
        "score lower on new ones."
    ),
    "split by frame": "The model was trained on these drivers, and will score lower on new ones.",
    "includes seen": "The model may have been trained on these very frames. Do not quote this.",
}
