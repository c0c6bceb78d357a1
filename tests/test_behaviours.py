import pytest

from cabwatch import InputError, behaviours


@pytest.mark.parametrize(
    "name", ["safe", "Safe Driving", "normal_driving", "attentive", "not-distracted", "c0_safe"]
)
def test_the_safe_class_is_recognised_by_name(name):
    assert behaviours.safe_class(["alpha", name, "unsafe"]) == name


@pytest.mark.parametrize("classes", [["a", "b"], ["0", "1"], ["unsafe", "x"], ["safe", "normal"]])
def test_the_safe_class_is_asked_for_and_never_guessed(classes):
    with pytest.raises(InputError, match="--safe-class"):
        behaviours.safe_class(classes)
    assert behaviours.safe_class(classes, classes[1].upper()) == classes[1]


def test_codes_are_state_farms_classes_unless_there_are_more_of_them():
    assert behaviours.canonical_names(["c0", "C7"]) == {"c0": "safe", "C7": "reach_behind"}
    assert behaviours.canonical_names(["c0", "c12"]) == {"c0": "c0", "c12": "c12"}


@pytest.mark.parametrize(
    ("name", "mirrored"),
    [("text_left", "text_right"), ("PhoneRight", "PhoneLeft"), ("bright_light", "bright_light")],
)
def test_the_other_side(name, mirrored):
    assert behaviours.other_side(name) == mirrored
    assert behaviours.other_side(mirrored) == name
