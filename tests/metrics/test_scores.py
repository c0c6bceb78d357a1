import math

import numpy as np
import pytest
from scipy.special import softmax

from cabwatch import Event
from cabwatch.metrics.calibration import fit_temperature
from cabwatch.metrics.classification import score
from cabwatch.metrics.confusion import accuracy, bootstrap
from cabwatch.metrics.events import EventScores, count_events


def test_frame_scores_against_a_hand_worked_case():
    probabilities = np.array(
        [[0.85, 0.1, 0.05], [0.25, 0.65, 0.1], [0.1, 0.85, 0.05], [0.1, 0.25, 0.65]]
    )
    scores = score(probabilities, np.array([0, 0, 1, 1]), "abc", ["p", "p", "p", "q"])
    assert scores.accuracy == 0.5
    assert scores.confusion == [[1, 1, 0], [0, 1, 1], [0, 0, 0]]
    assert scores.macro_f1 == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert scores.by_class["c"].recall is None
    assert scores.log_loss == pytest.approx(-math.log(0.85 * 0.25) / 2)
    assert scores.calibration_error == pytest.approx((0.15 + 0.65) / 2)
    assert scores.by_driver["p"].accuracy == pytest.approx(2 / 3)


def test_an_interval_depends_on_the_drivers_and_not_on_their_many_frames():
    drivers = np.array([[[6000, 4000], [0, 0]], [[10_000, 0], [0, 0]]])
    assert bootstrap(drivers, accuracy) == (0.6, 1.0)
    assert bootstrap(drivers[:1], accuracy) is None


def test_the_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (5000, 4))
    labels = random.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.05)


def test_ten_right_answers_do_not_make_a_model_certain():
    logits = np.eye(2)[[0, 1] * 5]
    assert softmax(logits / fit_temperature(logits, logits.argmax(axis=1)), axis=1).max() < 0.96


def test_an_alert_with_the_wrong_name_is_in_time_but_not_right():
    spans = [(10, 20, "phone"), (40, 50, "phone")]
    events = [Event("alert", "grooming", 13, 20), Event("alert", "phone", 43, 50)]
    counts = count_events(events, spans, {"phone": 3, "grooming": 3}, 60)
    scores = EventScores.of([counts], "unseen drivers", [])
    assert (scores.alert_recall, scores.alert_precision) == (1, 1 / 2)
    assert (scores.false_alerts, scores.misnamed_alerts) == (0, 1)
    assert scores.by_class["grooming"].wrong_alerts == 1


def test_event_scores_against_a_hand_worked_drive():
    spans = [(10, 20, "text"), (30, 32, "text"), (40, 50, "drink"), (60, 70, "talk")]
    events = [
        Event("activity", "text", 10, 19),
        Event("alert", "text", 13.5, 19),
        Event("activity", "text", 60, 70),
        Event("alert", "text", 63, 70),
        Event("cannot_see", "dark", 1800, 3600),
    ]
    scores = EventScores.of(
        [count_events(events, spans, {"text": 3, "drink": 3}, 3600)], "unseen drivers", []
    )
    assert (scores.precision, scores.recall) == (1 / 2, 1 / 4)
    assert (scores.alert_precision, scores.alert_recall, scores.delay) == (1 / 2, 1 / 2, 0.5)
    assert scores.false_alerts_per_hour == 2
