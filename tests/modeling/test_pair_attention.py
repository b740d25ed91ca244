import pytest
import torch
from support import make_model

from sift_hf import InputError
from sift_hf.modeling import layers_pair_attention as pair_attention
from sift_hf.modeling.graph import make_graph


@pytest.mark.parametrize("shares_scores", [True, False])
def test_attention_in_blocks_gives_the_same_states_and_gradients(monkeypatch, shares_scores):
    monkeypatch.setattr(pair_attention, "_MAX_SCORES", 8)
    torch.manual_seed(0)
    layer = pair_attention.PairAttention(4, shares_scores)
    torch.nn.init.normal_(layer.scorer.weight)
    sides = torch.tensor([[0, 0, 0, 1, 1, 1, 1], [0, 1, 1, -1, -1, -1, -1], [1, 1, -1, -1, -1, -1, -1]])
    states, results = torch.randn(3, 7, 4, requires_grad=True), []
    for needs_attention in (True, False):
        output, attention = layer(states, sides, (sides >= 0).nonzero(as_tuple=True), needs_attention)
        assert (attention is not None) == needs_attention
        results.append([output, *torch.autograd.grad(output.square().sum(), [states, layer.scorer.weight])])
    torch.testing.assert_close(*results)


def test_a_pair_past_the_limit_is_refused_before_any_model_runs(encoder):
    graph = make_graph([(0, 1)] * 10_001, ["a"] * 10_001, [], [], "chain")
    with pytest.raises(InputError, match="20,002 nodes, and pair attention takes 20,000"):
        make_model(encoder)[1]("a", "a", graph, graph)
