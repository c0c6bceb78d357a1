"""What was seen in one frame. Observations are stored, and everything else is derived from them."""

from dataclasses import dataclass, field

Scores = dict[str, float]
"""A probability for each of a signal's labels."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of the frame."""

ADVICE = {
    "dark": "The picture is too dark. Light the cab, or use an infrared camera.",
    "covered": "The picture has no detail. Uncover or clean the lens.",
    "frozen": "The picture has stopped changing. Restart the camera, and check its cable.",
    "no_signal": "There is no video. Check the camera's power, its connection and its card.",
    "unfamiliar": (
        "The view is unlike the model's training frames. Aim the camera as it was in training, "
        "pick the driver out with --region, pass --mirror for right-hand drive, or fit the model "
        "to this cab with `cabwatch adapt`."
    ),
    "no_driver": (
        "No driver is in view, or none that the model can read. Aim the camera at the seat, or "
        "pick it out with --region. If the driver is there, `cabwatch adapt` to them."
    ),
    "several_people": (
        "There are several people in view, and it is not clear who drives. Pick the driver out "
        "with --region."
    ),
}
"""What to do about each reason for not seeing."""


@dataclass(frozen=True)
class SignalSpec:
    """One signal's labels exclude each other. Those of different signals can hold at once."""

    name: str
    labels: tuple[str, ...]
    safe: str | None = None
    """The label that means safe driving, if there is one."""
    quiet: tuple[str, ...] = ()
    """Labels that raise an alert only if the settings name them."""
    rate: float | None = None
    """How many frames a second it looks at. None is every analysed frame."""
    unreported: bool = False
    """Its labels give events only if the settings name them."""
    long_after: float | None = None
    """Seconds to a `long` alert, if the general `long_after` is no shorter."""
    shortest: dict[str, float] = field(default_factory=dict)
    """Seconds, by label. A shorter activity, such as a blink or a mirror check, is not reported."""
    binary: bool = False
    """It answers only yes or no, so its activities have no confidence."""

    @property
    def behaviours(self) -> list[str]:
        return [label for label in self.labels if label != self.safe]


@dataclass(frozen=True, slots=True)
class Observation:
    t: float
    scores: dict[str, Scores]
    """By signal. One that did not look is absent, and one that cannot tell is empty."""
    cannot_see: str | None = None
    box: Box | None = None
    """Where the driver is, if a signal has found that out."""
