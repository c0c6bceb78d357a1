import torch
from torch import nn

from cabwatch.engine.heads import Roles, correct_head, fit_head

CENTRES = 3 * torch.eye(4, 50)


def frames(labels, seed, driver=0):
    noise = torch.randn(len(labels), 50, generator=torch.manual_seed(seed))
    return CENTRES[labels] + 0.3 * noise + driver


def accuracy(head, labels, driver=0):
    return (head(frames(labels, 9, driver)).argmax(dim=1) == labels).float().mean()


def test_a_correction_mends_the_classes_shown_and_keeps_the_others():
    head, every, shown = nn.Linear(50, 4), torch.arange(4).repeat(50), torch.arange(2).repeat(3)
    fit_head(head, frames(every, 0), every, 0.1)
    assert accuracy(head, every) == 1

    driver = 0.55 * (CENTRES[1] - CENTRES[0])  # Their first class looks like others' second.
    assert accuracy(head, every[every == 0], driver) < 0.5
    correct_head(head, frames(shown, 1, driver), shown, 0.3)
    assert accuracy(head, every[every < 2], driver) > 0.95
    assert accuracy(head, every[every >= 2], driver) > 0.95


def test_a_head_that_is_right_by_a_margin_is_left_alone():
    head, every = nn.Linear(50, 4), torch.arange(4).repeat(50)
    fit_head(head, frames(every, 0), every, 0.1)
    head.weight.data *= 3
    before, shown = head.weight.clone(), every[every < 2][:20]
    correct_head(head, frames(shown, 1), shown, 0.3)
    assert torch.allclose(head.weight, before, atol=0.01)


def test_a_call_stays_free_of_an_independent_class_that_the_other_frames_have():
    head, every = nn.Linear(50, 4), torch.arange(4).repeat(50)
    fit_head(head, frames(every, 0), every, 0.1)
    head.bias.data[2] -= 1
    labels = torch.tensor([1] * 5 + [2] * 20 + [0])
    seen = frames(labels.where(labels != 2, 3), 1)  # Its smokers look like another class.
    correct_head(head, seen, labels, 0.3, Roles(safe=0, independent=(2,)))
    logits = head(seen)
    assert (logits.argmax(dim=1) == labels).all()
    assert (logits[:5, 0] > logits[:5, 2]).float().mean() >= 0.8
