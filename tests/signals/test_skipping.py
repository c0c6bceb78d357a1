import numpy as np

from cabwatch.signals.skipping import SkipUnchanged


def times_classified(frame_at, seconds=3):
    """At 5 frames a second, with sensor noise."""
    random, classified = np.random.default_rng(0), []
    skipping = SkipUnchanged(lambda _: classified.append(t) or "a prediction")
    for t in np.arange(5 * seconds) / 5:
        noise = random.normal(0, 3, (144, 192, 3))
        assert skipping((frame_at(t) + noise).astype(np.uint8), t) == "a prediction"
    return classified


def test_a_still_driver_is_classified_once_a_second():
    assert times_classified(lambda _: 100) == [0, 1, 2]


def test_something_as_small_as_a_phone_is_classified_at_once():
    phone = np.full((144, 192, 3), 100)
    phone[62:68, 93:97] = 50
    assert times_classified(lambda t: phone if t > 0.5 else 100, seconds=1) == [0, 0.6]


def test_a_slow_change_adds_up():
    assert len(times_classified(lambda t: 100 + 20 * t)) > 4
