from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from relume import networks
from relume.events.esl import ESLNet, unrolled
from torch.nn.functional import conv2d, conv_transpose2d

AUTHORS_OUTPUT = Path(__file__).parents[3] / "shared/data/reference/authors-output.npz"


@pytest.mark.parametrize(("scale", "parameters"), [(1, 187_920), (4, 1_322_280)])
def test_the_default_size_is_the_papers(scale, parameters):
    assert sum(weight.numel() for weight in ESLNet(scale).parameters()) == parameters


def test_the_authors_checkpoint_gives_the_authors_output(download):
    if not AUTHORS_OUTPUT.exists():
        pytest.skip("the authors' output is not here")
    network, reference = networks.load(ESLNet, download("esl-net-authors.pt"), "cpu"), np.load(AUTHORS_OUTPUT)
    frame, counts = (torch.tensor(reference[key], dtype=torch.float32)[None] for key in ("frame", "counts"))
    assert np.abs(network(frame[None], counts)[0, 0].numpy() - reference["output"]).max() < 0.01


def test_a_checkpoint_shaped_like_the_authors_x4_loads(tmp_path):
    shapes = {
        "image_d": (40, 1, 1, 1), "event_c1": (40, 40, 1, 1), "event_c2": (40, 40, 1, 1),
        "scn.0.W1": (128, 40, 3, 3), "scn.0.S1": (40, 128, 3, 3), "scn.0.S2": (128, 40, 3, 3),
        "shu1": (512, 128, 3, 3), "shu2": (512, 128, 3, 3), "endconv": (1, 128, 3, 3),
    }  # fmt: skip
    state = {f"{name}.weight": torch.randn(shape) / 100 for name, shape in shapes.items()}
    torch.save(state, tmp_path / "x4.pt")
    network = networks.load(ESLNet, tmp_path / "x4.pt", "cpu")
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
