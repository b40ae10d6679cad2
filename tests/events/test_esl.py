from itertools import islice

import numpy as np
import pytest
import relume
import torch
from relume.events.esl import ESLNet, unrolled
from relume.events.reading import formats
from relume.events.reading.options import Options
from relume.networks import storage
from torch.nn.functional import conv2d, conv_transpose2d

# The authors' own network on frame 13 of `cups`, in grey levels at [40::60, 30::56], for two instants.
AUTHORS_VALUES = {
    0: [
        [10.71, 54.33, 64.16, 66.34, 80.63, 71.16],
        [9.82, 6.63, 50.27, 101.93, 160.52, 9.47],
        [7.28, 8.53, 97.25, 104.92, 113.84, 98.76],
        [102.13, 95.79, 97.75, 108.61, 103.70, 96.27],
    ],
    0.37: [
        [10.02, 72.39, 67.92, 71.04, 87.54, 95.28],
        [9.76, 6.61, 51.07, 104.56, 181.19, 9.52],
        [7.52, 8.24, 100.61, 19.27, 115.72, 99.07],
        [101.92, 95.99, 97.71, 108.68, 103.75, 97.57],
    ],
}


@pytest.mark.parametrize(("scale", "parameters"), [(1, 187_920), (4, 1_322_280)])
def test_the_default_size_is_the_papers(scale, parameters):
    assert sum(weight.numel() for weight in ESLNet(scale).parameters()) == parameters


@pytest.mark.parametrize("at", AUTHORS_VALUES)
def test_the_authors_checkpoint_gives_the_authors_output(download, at):
    as_stored = formats.read(download("cups"), Options())[3]  # they leave hot pixels in
    picture = relume.recover(as_stored, at, method="esl", weights=download("esl-net-authors.pt"), device="cpu")
    np.testing.assert_allclose(255 * picture[40::60, 30::56], AUTHORS_VALUES[at], atol=0.015)


def test_a_checkpoint_shaped_like_the_authors_x4_loads(tmp_path):
    shapes = {
        "image_d": (40, 1, 1, 1), "event_c1": (40, 40, 1, 1), "event_c2": (40, 40, 1, 1),
        "scn.0.W1": (128, 40, 3, 3), "scn.0.S1": (40, 128, 3, 3), "scn.0.S2": (128, 40, 3, 3),
        "shu1": (512, 128, 3, 3), "shu2": (512, 128, 3, 3), "endconv": (1, 128, 3, 3),
    }  # fmt: skip
    state = {f"{name}.weight": torch.randn(shape) / 100 for name, shape in shapes.items()}
    torch.save(state, tmp_path / "x4.pt")
    network = storage.load(ESLNet, tmp_path / "x4.pt", "cpu")
    assert torch.equal(network.dictionary[2].kernel, state["shu2.weight"])
    assert network(torch.rand(1, 1, 6, 7), torch.zeros(1, 40, 6, 7)).shape == (1, 1, 24, 28)


def test_with_analytic_weights_the_phases_are_non_negative_ista():
    torch.manual_seed(0)
    atoms, (e, y), weight = torch.randn(1, 3, 3, 3), 0.2 + torch.rand(2, 1, 1, 5, 6), 0.1
    # The same operator as a plain matrix, for a textbook ISTA that shares no code with the network.
    matrix = (e * conv2d(torch.eye(90).view(90, 3, 5, 6), atoms, padding=1)).flatten(1).T
    bound = torch.linalg.matrix_norm(matrix, 2).item() ** 2

    def analyse(picture):
        return conv_transpose2d(picture, atoms, padding=1) / bound

    codes = unrolled(e, analyse(e * y), weight / bound, lambda code: conv2d(code, atoms, padding=1), analyse, 11)
    expected = torch.zeros(90)
    for code in islice(codes, 12):
        expected = (expected + (matrix.T @ (y.flatten() - matrix @ expected) - weight) / bound).relu()
        torch.testing.assert_close(code.flatten(), expected)
    assert 0 < expected.count_nonzero() < 90
