"""Label sets, left-right pairs, and what counts as distraction."""

import re
from collections.abc import Iterable, Sequence

from cabwatch.errors import InputError

SAFE = "safe"
DISTRACTED = "distracted"
STATE_FARM = (
    SAFE,
    "text_right",
    "phone_right",
    "text_left",
    "phone_left",
    "radio",
    "drink",
    "reach_behind",
    "hair_makeup",
    "talk_passenger",
)
# Reported as activities, but no cause for an alert unless the settings say so.
TOLERATED = frozenset({"talk_passenger"})

_CODES = {f"c{number}": name for number, name in enumerate(STATE_FARM)}
_SAFE_NAME = re.compile(
    r"(c?\d+_)?(driv(e|ing)_)?"
    r"(safe(ly)?|normal|attentive|focus?sed|no[nt]?_?distract(ed|ion)|undistracted)"
    r"(_forward)?(_?driv(e|er|ing))?"
)


def key(name: str) -> str:
    """What two spellings of a name share: `Safe Driving` and `safe-driving` are one class."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def is_code(name: str) -> bool:
    return key(name) in _CODES


def is_known(name: str) -> bool:
    return is_code(name) or key(name) in STATE_FARM or bool(_SAFE_NAME.fullmatch(key(name)))


def canonical_names(labels: Iterable[str]) -> dict[str, str]:
    """Map each label as written to its class name.

    `c0` to `c9` are State Farm's classes, unless a higher code shows that this is another scheme.
    """
    written = list(dict.fromkeys(labels))
    other_scheme = any(re.fullmatch(r"c\d\d+", key(label)) for label in written)
    names = {name: name for name in STATE_FARM} | ({} if other_scheme else _CODES)
    return {label: names.setdefault(key(label), label.strip()) for label in written}


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """State Farm's classes in their usual order, then any others by name."""
    names = set(classes)
    return (*(name for name in STATE_FARM if name in names), *sorted(names - set(STATE_FARM)))


def safe_class(classes: Sequence[str], given: str | None = None) -> str:
    """The class that means safe driving: the one given, or the only one whose name says so."""
    if given is None:
        found = [name for name in classes if _SAFE_NAME.fullmatch(key(name))]
        question = "Cannot tell which class means safe driving"
    else:
        wanted = {key(given), _CODES.get(key(given))}
        found = [name for name in classes if key(name) in wanted]
        question = f"There is no class {given!r}"
    if len(found) != 1:
        raise InputError(f"{question}. Pass --safe-class with one of: {', '.join(classes)}.")
    return found[0]


def match(label: str, classes: Sequence[str], safe: str) -> str | None:
    """The one of a model's `classes` that a data set's label means, if any.

    To a model that does not tell hands apart, `text_left` means `text`.
    """
    names = {key(name): name for name in classes}
    for spelling in (key(label), _CODES.get(key(label), "")):
        if spelling in names:
            return names[spelling]
        if _SAFE_NAME.fullmatch(spelling):
            return safe
        if (sideless := re.sub(r"_(left|right)$", "", spelling)) in names:
            return names[sideless]
    return DISTRACTED if set(classes) == {safe, DISTRACTED} else None


def other_side(name: str) -> str:
    """The same behaviour done with the other hand."""
    swaps = {"left": "right", "Left": "Right", "LEFT": "RIGHT"}
    swaps |= {right: left for left, right in swaps.items()}
    side = r"(?<![A-Za-z])(left|right)(?![a-z])|(Left|Right)(?![a-z])|(?<![A-Z])(LEFT|RIGHT)"
    return re.sub(side, lambda found: swaps[found[0]], name)
