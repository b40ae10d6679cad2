import numpy as np
import pytest
from relume.course.checks import Trial, check

TRIALS = {"two numbers": Trial((np.array([1.0, 2.0]),), [2, 4])}


def unwritten(values):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (unwritten, "Write your answer"),
        (lambda values: None, "For two numbers, your function returned nothing"),
        (lambda values: values[5], "raised IndexError"),
        (lambda values: "twice", "yours is a str"),
        (lambda values: 2 * values[None], "has the shape (2,), but yours has (1, 2)"),
        (lambda values: values + 1, "1 of 2 entries are wrong; entry [1] should be 4, but is 3"),
        (lambda values: values * np.nan, "2 of 2 entries are wrong"),
    ],
)
def test_a_wrong_answer_is_told_what_went_wrong(answer, said):
    verdict = check(answer, TRIALS)
    assert not verdict
    assert said in repr(verdict)


def test_an_answer_that_works_in_place_is_right_every_time():
    assert all(check(lambda values: values.__imul__(2), TRIALS) for _ in range(2))
