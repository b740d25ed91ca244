import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import make_inputs, make_model, make_other_encoder, run_model

from sift_hf import SemanticGraphForSequenceClassification
from sift_hf.modeling.batching import group_by_length
from sift_hf.modeling.cpu_kernels import usual_rows

TEXTS = ["The judge called the pilot. " * repeats for repeats in (1, 9, 2, 1, 5, 9, 3)]


@given(st.lists(st.integers(1, 300)), st.integers(1, 1000), st.floats(0, 1))
def test_groups_partition_the_rows_within_both_limits(lengths, max_tokens, max_padding):
    groups = group_by_length(lengths, max_tokens, max_padding)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    for group in groups:
        padded = len(group) * max(lengths[index] for index in group)
        assert len(group) == 1 or padded <= max_tokens
        assert padded - sum(lengths[index] for index in group) <= max_padding * padded


@pytest.mark.parametrize(("chunk", "within_limit"), [(None, True), (False, False)])
def test_little_of_the_encoders_work_is_padding_on_cpu(encoder, chunk, within_limit):
    model, processor = make_model(encoder, sentence_pair=False, chunk_by_length=chunk)
    masks = []
    model.roberta.register_forward_pre_hook(
        lambda _, __, inputs: masks.append(inputs["attention_mask"].flatten()), with_kwargs=True
    )
    run_model(model, processor, TEXTS)
    assert (1 - torch.cat(masks).float().mean() <= 0.15) == within_limit


def test_roberta_multiplies_no_padding_on_cpu(encoder):
    model, processor = make_model(encoder, sentence_pair=False)
    shapes = []
    model.roberta.encoder.layer[0].intermediate.register_forward_pre_hook(
        lambda _, given: shapes.append(given[0].shape)
    )
    inputs = make_inputs(processor, TEXTS)
    model(**inputs)
    assert shapes == [(usual_rows(int(inputs["attention_mask"].sum())), 32)]


@pytest.mark.parametrize("kind", ["roberta", "bert"])
def test_predicting_in_parts_changes_no_logit(kind, tmp_path):
    encoder, texts = make_other_encoder(tmp_path, kind), [text[: 9 * size] for size in range(1, 14) for text in TEXTS]
    logits = []
    for chunk in (True, False):
        model, processor = make_model(encoder, SemanticGraphForSequenceClassification, chunk_by_length=chunk)
        with torch.no_grad():
            logits.append(run_model(model.eval(), processor, texts, texts[::-1]).logits)
    torch.testing.assert_close(*logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("is_watched", [False, True], ids=["packed", "in chunks"])
def test_skipping_padding_changes_no_gradient(encoder, is_watched):
    gradients = []
    for chunk in (True, False):
        model, processor = make_model(encoder, sentence_pair=False, chunk_by_length=chunk)
        if is_watched:
            model.roberta.encoder.layer[1].register_forward_hook(lambda *_: None)
        run_model(model, processor, TEXTS, labels=torch.arange(len(TEXTS)) % 2).loss.backward()
        gradients.append({name: parameter.grad for name, parameter in model.named_parameters()})
    torch.testing.assert_close(*gradients)
