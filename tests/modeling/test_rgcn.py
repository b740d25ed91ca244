import pytest
import torch
from torch_geometric.nn import RGCNConv

from sift_hf.modeling.rgcn import GroupedEdges, GroupedRGCNConv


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
