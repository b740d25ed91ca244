import json
from pathlib import Path

import numpy as np
import pytest
import torch
from support import chain_graph, make_other_encoder
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sift_hf import InputError
from sift_hf.modeling.judge_encoders import embed_sentences, judge_pairs, pool_nli_states, sentence_settings
from sift_hf.modeling.judge_features import FeatureLayout, encoder_features, nli_labels
from sift_hf.modeling.judge_inputs import read_apart, read_together
from sift_hf.modeling.match_evidence import judge_evidence
from sift_hf.modeling.match_pairing import match

FIRSTS = ["The judge saw the pilot.", "The actor", "", "The pilot was seen by the judge and by the actor."]
SECONDS = ["The pilot saw the judge.", "The judge saw the actor.", "The judge", "The judge"]
WINDOW = 60


@pytest.fixture(scope="module", params=["bert", "roberta", "deberta-v2"])
def nli(request, tmp_path_factory):
    labels = dict(enumerate(["NEUTRAL", "CONTRADICTION", "ENTAILMENT"]))
    folder = tmp_path_factory.mktemp("nli")
    make_other_encoder(folder, request.param, AutoModelForSequenceClassification, id2label=labels)
    return AutoModelForSequenceClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)


def batch(readings):
    return [reading.tokens for reading in readings]


def test_pairs_get_what_the_model_gives_each_alone_in_both_directions(nli):
    model, tokenizer = nli
    found = judge_pairs(model, batch(read_together(tokenizer, [FIRSTS, SECONDS], WINDOW)))
    for row, pair in enumerate(zip(FIRSTS, SECONDS, strict=True)):
        for direction, (premise, hypothesis) in enumerate([pair, pair[::-1]]):
            outputs = model(**tokenizer([premise], [hypothesis], return_tensors="pt"), output_hidden_states=True)
            neutral, contradiction, entailment = outputs.logits[0].softmax(dim=0)
            log_odds = torch.stack([entailment.logit(), (contradiction / neutral).log()])
            expected = torch.cat([log_odds, outputs.hidden_states[-1][0, 0]])
            np.testing.assert_allclose(found[row, direction], expected.detach(), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_embeddings_are_pooled_as_asked(nli, pooling):
    model, tokenizer = nli[0].base_model, nli[1]
    found = embed_sentences(model, batch(read_apart(tokenizer, [FIRSTS, SECONDS], WINDOW)), pooling)
    for row, text in enumerate(SECONDS):
        states = model(**tokenizer([text], return_tensors="pt")).last_hidden_state[0]
        expected = states.mean(dim=0) if pooling == "mean" else states[0]
        np.testing.assert_allclose(found[row, 1], (expected / expected.norm()).detach(), atol=1e-5, rtol=1e-4)


def test_swapping_the_texts_only_turns_the_differences_round(nli):
    model, tokenizer = nli
    long = " ".join(FIRSTS * 4)

    def features(*columns):
        judged = judge_pairs(model, batch(read_together(tokenizer, columns, WINDOW)))
        embedded = embed_sentences(model.base_model, batch(read_apart(tokenizer, columns, WINDOW)), "mean")
        return encoder_features(judged, embedded)

    columns = [*FIRSTS, long, long], [*SECONDS, "The judge", long.replace("actor", "pilot")]
    one, other, layout = features(*columns), features(*columns[::-1]), FeatureLayout(32, 32, has_pairs=True)
    assert one.shape == (6, layout.width)
    for name, block in layout.blocks.items():
        sign = -1 if name.endswith("difference") else 1
        assert one[:, block].any() or name == "sentence distance"
        torch.testing.assert_close(one[:, block], sign * other[:, block], atol=1e-4, rtol=1e-4)


def test_a_claim_has_its_best_window_and_a_source_its_worst(nli):
    model, tokenizer = nli
    readings = read_together(tokenizer, [[" ".join(FIRSTS * 5)], ["The judge"]], WINDOW)
    rows, log_odds = torch.tensor(readings[0].tokens), [[], []]
    for window in rows.split(rows[:, 1].bincount().tolist()):
        types = {"token_type_ids": window[None, :, 3]} if model.config.type_vocab_size > 1 else {}
        log_odds[window[0, 0] % 2].append(model(window[None, :, 2], **types).logits.softmax(1)[0, 2].logit().item())
    assert len(log_odds[0]) > 1 and not readings[0].is_cut
    found = judge_pairs(model, batch(readings))[0, :, 0].tolist()
    assert found == pytest.approx([max(log_odds[0]), min(log_odds[1])], abs=1e-4)


def test_the_end_of_a_long_single_text_counts(nli):
    model, tokenizer = nli
    start = " ".join(FIRSTS * 5)
    tokens = batch(read_apart(tokenizer, [[f"{start} The judge", f"{start} The pilot"]], WINDOW))
    states, embeddings = pool_nli_states(model, tokens), embed_sentences(model.base_model, tokens, "mean")
    assert encoder_features(states, embeddings).shape == (2, FeatureLayout(32, 32, has_pairs=False).width)
    assert not np.allclose(states[0], states[1], atol=1e-4) and not np.allclose(embeddings[0], embeddings[1], atol=1e-5)
    assert read_apart(tokenizer, [[start * 50]], WINDOW)[0].is_cut


def test_labels_go_by_name():
    assert nli_labels({0: "not_entailment", 1: "entailment"}) == (1, [0])
    with pytest.raises(InputError, match="LABEL_0"):
        nli_labels({0: "LABEL_0", 1: "LABEL_1", 2: "LABEL_2"})


def test_a_sentence_encoder_is_pooled_as_its_files_say(tmp_path):
    def save(name, content):
        Path(tmp_path, name).parent.mkdir(exist_ok=True)
        Path(tmp_path, name).write_text(json.dumps(content))

    assert sentence_settings(str(tmp_path)) == ("mean", None)
    modules = [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}]
    save("modules.json", modules)
    save("sentence_bert_config.json", {"max_seq_length": 128})
    for settings in ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"pooling_mode": "cls"}):
        save("1_Pooling/config.json", settings)
        assert sentence_settings(str(tmp_path)) == ("cls", 128)
    save("modules.json", [*modules, {"type": "sentence_transformers.models.Dense", "path": "2_Dense"}])
    with pytest.raises(InputError, match="Dense"):
        sentence_settings(str(tmp_path))
    save("modules.json", modules)
    save("1_Pooling/config.json", {"pooling_mode_max_tokens": True})
    with pytest.raises(InputError, match="max_tokens"):
        sentence_settings(str(tmp_path))


def test_the_first_half_of_the_evidence_is_blind_to_order():
    evidence, texts = judge_evidence(("structure",)), ["the judge saw the old pilot", "the pilot saw the judge"]

    def halves(texts):
        counts = evidence.count(evidence.find(match(texts, list(map(chain_graph, texts)))))
        return [[row for row in counts if (row[0] >= evidence.first_sided) == is_sided] for is_sided in (False, True)]

    (either, sided), (swapped_either, swapped_sided) = halves(texts), halves(texts[::-1])
    assert either and either == swapped_either and sided != swapped_sided
