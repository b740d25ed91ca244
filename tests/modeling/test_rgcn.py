import pytest
import torch
from torch_geometric.nn import RGCNConv

from sift_hf.modeling import layers_rgcn as rgcn
from sift_hf.modeling.layers_rgcn import GroupedEdges, GroupedRGCNConv


@pytest.mark.parametrize("num_bases", [None, 3])
@pytest.mark.parametrize("num_edges", [0, 1, 80])
def test_outputs_and_gradients_equal_pygs(num_bases, num_edges):
    torch.manual_seed(0)
    reference, layer = RGCNConv(6, 5, 7, num_bases), GroupedRGCNConv(6, 5, 7, num_bases)
    torch.nn.init.normal_(reference.bias)
    layer.load_state_dict(reference.state_dict())
    x, direction = torch.randn(12, 6, requires_grad=True), torch.randn(12, 5)
    edge_index, relations = torch.randint(10, (2, num_edges)), torch.randint(6, (num_edges,))

    expected = reference(x, edge_index, relations)
    found = layer(x, GroupedEdges.from_edges(*edge_index, relations, 12))

    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found, [x, *layer.parameters()], direction),
        torch.autograd.grad(expected, [x, *reference.parameters()], direction),
    )


def fused_step(layer):
    layer.weight.grad = torch.ones_like(layer.weight)
    torch.optim.AdamW([layer.weight], lr=0.1, fused=True).step()


@pytest.mark.parametrize(
    "change",
    [
        fused_step,
        lambda layer: layer.load_state_dict(GroupedRGCNConv(6, 5, 7, 3).state_dict()),
        lambda layer: layer.comp.data.neg_(),
        lambda layer: layer.weight[0, 0, 1].add_(1),
        lambda layer: layer.double(),
    ],
    ids=["optimiser", "load", "data", "one value", "to"],
)
def test_matrices_are_kept_for_inference_until_the_weights_change(change, monkeypatch):
    torch.manual_seed(0)
    layer, x = GroupedRGCNConv(6, 5, 7, 3).eval(), torch.randn(12, 6)
    edges = GroupedEdges.from_edges(*torch.randint(10, (2, 40)), torch.randint(7, (40,)), 12)
    with torch.no_grad():
        before = layer(x, edges)
        with monkeypatch.context() as patch:
            patch.setattr(layer, "_compose", None)
            assert layer(x, edges).equal(before)
        change(layer)
        found = layer(x.to(layer.weight.dtype), edges)
    torch.testing.assert_close(found, layer(x.to(layer.weight.dtype), edges))


def test_matrices_over_the_limit_are_not_kept(monkeypatch):
    layer, x = GroupedRGCNConv(6, 5, 7, 3).eval(), torch.randn(12, 6)
    edges = GroupedEdges.from_edges(*torch.randint(10, (2, 40)), torch.randint(7, (40,)), 12)
    with torch.no_grad():
        kept = layer(x, edges)
        monkeypatch.setattr(rgcn, "_MAX_KEPT_BYTES", 7 * 6 * 5 * 4 - 1)
        torch.testing.assert_close(layer(x, edges), kept)
    assert layer._kept is None
