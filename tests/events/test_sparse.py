from itertools import islice

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from relume.events.sparse import Dictionary, ista, lipschitz


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 9))
def test_analysis_is_the_adjoint_of_synthesis(seed, height, width):
    torch.manual_seed(seed)
    dictionary = Dictionary(5).double()
    code, picture = torch.randn(1, 5, height, width).double(), torch.randn(1, 1, 2 * height, 2 * width).double()
    torch.testing.assert_close(
        (dictionary.synthesise(code) * picture).sum(), (code * dictionary.analyse(picture)).sum()
    )


def test_power_iteration_finds_the_largest_singular_value():
    torch.manual_seed(0)
    matrix = torch.randn(10, 20)
    found = lipschitz(lambda x: x @ matrix.T, lambda y: y @ matrix, torch.randn(1, 20), steps=200)
    assert found.item() == pytest.approx(torch.linalg.matrix_norm(matrix, 2).item() ** 2, rel=1e-4)


@pytest.mark.parametrize("momentum", [False, True])
@torch.no_grad()
def test_the_solution_meets_the_lassos_optimality_conditions(momentum):
    torch.manual_seed(0)
    dictionary, (e, y), weight = Dictionary(6).double(), 0.5 + torch.rand(2, 1, 1, 6, 6).double(), 0.1

    def forward(code):
        return e * dictionary.synthesise(code)

    def adjoint(residual):
        return dictionary.analyse(e * residual)

    bound = 1.01 * lipschitz(forward, adjoint, adjoint(y), 100)
    code = next(islice(ista(y, forward, adjoint, weight, bound, momentum), 4000, None))
    pull, used = adjoint(y - forward(code)), code != 0
    assert 0 < used.sum() < used.numel()
    torch.testing.assert_close(pull[used], weight * code[used].sign(), atol=1e-3, rtol=0)
    assert pull[~used].abs().max() <= weight + 1e-3
