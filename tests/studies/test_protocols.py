from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cabwatch.data.dataset import Dataset, Frame
from cabwatch.studies import protocols


@given(st.lists(st.integers(10, 45), min_size=2, max_size=4))
def test_cross_validation_tests_each_frame_once_with_every_class_in_proportion(counts):
    frames = [Frame(Path(f"{c}-{n}"), str(c)) for c, size in enumerate(counts) for n in range(size)]
    folds = protocols.by_frame(Dataset(Path(), tuple(frames)), seeds=1, parts=10, turns=10)
    assert Counter(frame for fold in folds for frame in fold.split.test) == Counter(frames)
    for split in (fold.split for fold in folds):
        assert Counter((*split.train, *split.validation, *split.test)) == Counter(frames)
        for label, count in Counter(frame.label for frame in split.test).items():
            assert abs(count - counts[int(label)] / 10) < 1


def test_state_farms_drivers_keep_their_folds_and_others_are_spread():
    usual = [driver.upper() for fold in protocols.STATE_FARM_FOLDS for driver in fold]
    folds = protocols.driver_folds(sorted([*usual, "P012", "P022"]))
    assert folds == [[*usual[:5], "P012"], [*usual[5:10], "P022"], usual[10:15], usual[15:]]
    assert protocols.driver_folds(["a", "b", "p002"]) == [["a"], ["b"], ["p002"]]
