from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch import InputError
from cabwatch.data.dataset import Dataset, Frame, drivers_of
from cabwatch.data.fingerprints import near_duplicate_groups
from cabwatch.data.splits import few_shot, split


def dataset(drivers, each=4, named=True, part=lambda driver, index: None):
    """Without names, each driver's frames of a class are near-duplicates of one another."""
    random, frames = np.random.default_rng(0), []
    for driver in range(drivers):
        for label in "ab":
            shared = random.bytes(31)
            for index in range(each):
                print_ = random.bytes(32) if named else shared + bytes([index])
                path, name = Path(f"{driver}/{label}/{index}"), f"p{driver}" if named else None
                frames.append(Frame(path, label, name, part(driver, index), print_))
    return Dataset(Path("data"), tuple(frames))


@given(drivers=st.integers(3, 12), seed=st.integers(0, 99))
def test_no_driver_is_on_two_sides_and_no_frame_is_lost(drivers, seed):
    data = dataset(drivers)
    sides = split(data, ["P1"], seed=seed)
    groups = [drivers_of(side) for side in (sides.train, sides.validation, sides.test)]
    assert all(groups)
    assert sorted(sum(groups, ())) == sorted(data.drivers)
    assert len(sides.train + sides.validation + sides.test) == len(data)


def test_without_driver_ids_near_duplicates_stay_together():
    sides = split(dataset(10, named=False))
    assert sides.kind == "similarity"
    assert sides.validation
    assert not {f.path.parent for f in sides.train} & {f.path.parent for f in sides.validation}


def test_a_data_sets_own_split_is_not_allowed_to_leak_a_driver():
    sides = split(dataset(5, part=lambda d, i: "test" if (d, i) == (0, 0) else "train"))
    assert drivers_of(sides.test) == ("p0",)
    assert "p0" not in drivers_of(sides.train + sides.validation)


def test_one_driver_is_refused_unless_a_split_by_frame_is_asked_for():
    with pytest.raises(InputError, match=r"only one driver.*--split-by-frame"):
        split(dataset(1))
    assert split(dataset(1), by_frame=True).kind == "frame"


def test_an_unknown_driver_is_named_beside_the_known_ones():
    with pytest.raises(InputError, match=r"no driver p9\. Its drivers are p0, p1, p2"):
        split(dataset(3), ["p9"])


def test_shots_count_validation_frames_too():
    sides = few_shot(split(dataset(10)), 10, seed=0)
    assert Counter(frame.label for frame in sides.train + sides.validation) == {"a": 10, "b": 10}
    assert len(drivers_of(sides.train)) == 8


def test_near_duplicates_are_found_among_many():
    random = np.random.default_rng(0)
    bits = random.random((5000, 256)) < 0.5
    copies = bits[:500] ^ (random.random((500, 256)).argsort() < 8)
    groups = near_duplicate_groups(np.packbits(np.concatenate([bits, copies]), axis=1))
    assert len(set(groups)) == 5000
    assert (groups[:500] == groups[5000:]).all()
