import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import needs_onednn, run_python
from torch.nn import functional

from sift_hf.modeling.cpu_kernels import Int8Product, cpu_kernels, usual_rows


@given(st.integers(1, 100_000))
def test_usual_rows_add_little(count):
    assert count <= usual_rows(count) <= max(count + 7, 1.07 * count)
    assert usual_rows(usual_rows(count)) == usual_rows(count)


@needs_onednn
@pytest.mark.parametrize("shape", [(1, 256), (16, 256), (3, 7, 256)])
@pytest.mark.parametrize("has_bias", [True, False])
def test_float32_products_have_pytorchs_values_and_two_derivatives(shape, has_bias, monkeypatch):
    monkeypatch.setattr("sift_hf.modeling.cpu_kernels._PREFERS_ONEDNN", True)
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(256, 300, bias=has_bias), torch.randn(shape, requires_grad=True)
    leaves = [inputs, *layer.parameters()]

    def derivatives(outputs):
        first = torch.autograd.grad(outputs.sin().mean(), leaves, retain_graph=True)
        [slope] = torch.autograd.grad(outputs.sin().mean(), inputs, create_graph=True)
        return outputs, first, torch.autograd.grad(slope.square().sum(), leaves)

    with cpu_kernels(), torch.profiler.profile() as profile:
        outputs = layer(inputs)
    assert "mkldnn::_linear_pointwise" in {event.name for event in profile.events()}
    torch.testing.assert_close(derivatives(outputs), derivatives(layer(inputs)))


def test_a_processor_that_prefers_mkl_keeps_pytorchs_products(monkeypatch):
    monkeypatch.setattr("sift_hf.modeling.cpu_kernels._PREFERS_ONEDNN", False)
    with cpu_kernels(), torch.profiler.profile() as profile:
        torch.nn.Linear(256, 300)(torch.ones(3, 256))
    assert "aten::addmm" in {event.name for event in profile.events()}


@pytest.mark.parametrize("rate", [0.0, 0.1, 0.5, 1.0])
def test_dropout_drops_its_share_everywhere_and_follows_the_seed(rate):
    ones = torch.ones(50_001, 4, requires_grad=True)
    with cpu_kernels():
        torch.manual_seed(0)
        dropped = functional.dropout(ones, rate)
        torch.manual_seed(0)
        assert functional.dropout(ones, rate).equal(dropped)
        assert functional.dropout(ones, rate, training=False).equal(ones)
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(0 if rate == 1 else 1, abs=0.01)
    assert torch.autograd.grad(dropped.sum(), ones)[0].equal(dropped)


@needs_onednn
def test_int8_products_are_close_and_each_row_stands_alone():
    torch.manual_seed(0)
    inputs, weight, bias = torch.randn(9, 64) * torch.logspace(-3, 3, 9)[:, None], torch.randn(48, 64), torch.randn(48)
    inputs[4] = 0
    product, exact = Int8Product(weight, torch.ones(64)), functional.linear(inputs, weight)
    assert ((product(inputs, None) - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()
    assert product(inputs, bias)[2:5].equal(product(inputs[2:5], bias)) and product(inputs, bias)[4].equal(bias)


@needs_onednn
def test_an_outlier_among_the_inputs_costs_int8_little():
    torch.manual_seed(0)
    inputs, weight = torch.randn(16, 64), torch.randn(48, 64)
    inputs[:, 5], weight[:, 5] = 100, weight[:, 5] / 100
    exact, peaks = functional.linear(inputs, weight), inputs.abs().amax(dim=0)
    plain, smoothed = ((Int8Product(weight, given)(inputs, None) - exact).norm() for given in (torch.ones(64), peaks))
    assert smoothed < plain / 3


@needs_onednn
@pytest.mark.slow
def test_int8_does_not_overflow_without_vnni():
    script = (
        "import torch; from sift_hf.modeling import cpu_kernels; ones = torch.ones(32, 512);"
        "print(cpu_kernels.Int8Product(ones, ones[0])(ones, None).min().item())"
    )
    result = run_python("-c", script, env={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert float(result.stdout) == pytest.approx(512)
