from itertools import combinations

import pytest
import torch

from gw.dsl.diagnostics import InputError
from gw.learn.models.graph.reading.link_readers import DescriptionReader, ExampleReader
from gw.learn.models.graph.reading.links import Links
from gw.learn.models.interface import Batch
from gw.worlds.loading import loads


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def links_of(text):
    return Links(loads(text))


def test_a_grid_has_one_link_for_each_pair_of_known_cells():
    links = links_of("grid 1x3\nsymbols 1..4")
    counts = links.counts(torch.tensor([[[3, 0, 2], [3, -1, 1]]]))[..., 0]
    found = {
        (int(links.first[pair]), int(links.second[pair]), offset): int(counts[pair, offset])
        for pair, offset in counts.nonzero().tolist()
    }
    alone = {(0, 0, 3): 2, (1, 1, 0): 1, (2, 2, 2): 1, (2, 2, 1): 1}
    assert found == alone | {(0, 1, 1): 1, (0, 2, 3): 1, (0, 2, 2): 1, (1, 2, 2): 1}


def test_strain_is_the_expected_penalty_of_a_cells_links():
    links = links_of("grid 2x2\nsymbols 1..3")
    penalties, beliefs = torch.rand(*links.shape, 2), torch.rand(4, 3, 2).softmax(1)
    expected = torch.zeros_like(beliefs)
    for table, a, b in zip(penalties, links.first, links.second, strict=True):
        for s in range(3):
            if a == b:
                expected[a, s] += table[s]
                continue
            for t in range(3):
                expected[a, s] += table[(t - s) % 3] * beliefs[b, t]
                expected[b, t] += table[(t - s) % 3] * beliefs[a, s]
    assert torch.allclose(links.graph(penalties).strain(beliefs), expected, atol=1e-5)


def test_links_that_the_base_forbids_are_left_to_the_base():
    links = links_of("grid 2x3\nsymbols 1..3\ndistinct row(1)")
    closed = (links.open[..., 0] == 0).nonzero().tolist()
    pairs = [(int(links.first[pair]), int(links.second[pair]), offset) for pair, offset in closed]
    assert pairs == [(a, b, 0) for a, b in combinations(range(3), 2)]


def test_a_link_that_an_example_shows_is_never_penalised():
    links = links_of("grid 3x3\nsymbols 1..3")
    batch = Batch(torch.full((4, 9), -1), examples=torch.randint(3, (4, 2, 9)))
    assert torch.equal(ExampleReader(links)(batch) == 0, links.counts(batch.examples) > 0)


def test_the_order_of_the_examples_does_not_matter():
    reader = ExampleReader(links_of("grid 3x3\nsymbols 1..3"))
    puzzles, examples = torch.randint(-1, 3, (4, 9)), torch.randint(3, (4, 3, 9))
    flipped = reader(Batch(puzzles, examples=examples.flip(1)))
    assert torch.equal(reader(Batch(puzzles, examples=examples)), flipped)


def test_a_description_is_read_rule_by_rule_in_any_order():
    reader = DescriptionReader(links_of("grid 2x2\nsymbols 1..2"), vocabulary=5)
    one, two, null = [1, 2, 0, 3], [4, 0, 0, 1], [0] * 4
    tokens = torch.tensor([one + two, two + one, one + null])
    both, swapped, single = reader(Batch(torch.full((3, 4), -1), tokens)).unbind(-1)
    assert torch.allclose(both, swapped)
    assert not torch.allclose(both, single)


def test_a_board_too_large_for_a_learned_graph_is_refused():
    with pytest.raises(InputError, match="too large for a learned graph"):
        links_of("grid 32x32\nsymbols 1..4")
