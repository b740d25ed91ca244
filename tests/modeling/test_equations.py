"""The whole head against the equations of the paper's appendix A, one node at a time."""

import pytest
import torch
from support import FIELDS_OF_FORMAT, chain_graph, make_model

from sift_hf.modeling.graph import edges_of, make_graph, spans_of

ODD_TEXT = "a judge, not any pilot"
# An unanchored node, a node over two words, an isolated one, a loop, a repeated edge and an unknown relation.
ODD_GRAPH = make_graph(
    [(2, 7), (0, 0), (13, 22), (0, 1), (9, 12)],
    ["judge", "thank-01", "pilot", "a", "-"],
    [(1, 0, "ARG1"), (1, 2, "ARG1"), (4, 0, "ARG1"), (0, 0, "BV"), (2, 4, "unheard"), (1, 0, "ARG1")],
    [1],
    "chain",
)
TEXTS = [("The judge thanked the pilot.", ODD_TEXT), (ODD_TEXT, ""), ("", "Yes"), ("", ""), ("One", "The actor left.")]


def graph_of(text):
    return ODD_GRAPH if text == ODD_TEXT else chain_graph(text)


def naive_gat(layer, states, messages):
    projected, updated = [layer.lin(state) for state in states], []
    for node, own in enumerate(projected):
        heard = [own, *(projected[source] for source, target, _ in messages if target == node != source)]
        scores = torch.stack([other @ layer.att_src[0, 0] + own @ layer.att_dst[0, 0] for other in heard])
        updated.append(
            (torch.nn.functional.leaky_relu(scores, 0.2).softmax(0) @ torch.stack(heard) + layer.bias).relu()
        )
    return updated


def naive_layers(layers, states, graph, config):
    messages, relations = [], config.relations
    for source, target, name in edges_of(graph):
        relation = relations.index(name) + 1 if name in relations else 0
        messages += [(source, target, relation), (target, source, relation + len(relations) + 1)]
    if config.graph_layer == "gcn":
        messages = [(source, target, 0) for source, target, _ in messages]
    for layer in layers:
        if config.graph_layer == "gat":
            states = naive_gat(layer, states, messages)
            continue
        updated = []
        for node, state in enumerate(states):
            total = state @ layer.root + layer.bias
            for relation in {kind for _, target, kind in messages if target == node}:
                neighbours = [source for source, target, kind in messages if (target, kind) == (node, relation)]
                if layer.comp is None:
                    matrix = layer.weight[relation]
                else:
                    matrix = sum(share * basis for share, basis in zip(layer.comp[relation], layer.weight, strict=True))
                total = total + sum(states[source] @ matrix for source in neighbours) / len(neighbours)
            updated.append(total.relu())
        states = updated
    return states


def naive_attention(attention, own, other, transposed):
    weight, one = attention.scorer.weight[:, 0], torch.ones(1)
    weight, updated = weight.T if transposed else weight, []
    for h in own:
        shares = torch.stack([torch.cat([h, one]) @ weight @ torch.cat([g, one]) for g in other]).softmax(0)
        attended = sum(share * g for share, g in zip(shares, other, strict=True))
        updated.append(attention.compare(torch.cat([h, attended, h - attended, h * attended])).relu())
    return updated


def naive_logits(model, tokenizer, texts):
    config, head, graphs = model.config, model.graph_encoder, [graph_of(text) for text in texts]
    as_authors = config.prefix_space
    space = " " if as_authors else ""
    encoding = tokenizer(*([text and space + text] for text in texts)).encodings[0]
    offsets = [(first - len(space), last - len(space)) for first, last in encoding.offsets]
    states = model.roberta(torch.tensor([encoding.ids])).last_hidden_state[0]
    first_token = states[0]
    if config.encoder_mode == "static" or config.sift_variant == "parallel":
        states = model.roberta.embeddings.word_embeddings.weight[encoding.ids]
    sides = []
    for side, graph in enumerate(graphs):
        nodes = []
        for (start, end), concept in zip(spans_of(graph), graph["concepts"], strict=True):
            overlapping = [
                states[position]
                for position, (first, last) in enumerate(offsets)
                if encoding.sequence_ids[position] == side and max(first, start) < min(last, end)
            ]
            if start == end and config.unaligned_nodes == "concept":
                pieces = tokenizer(" " + concept.removesuffix("-01"), add_special_tokens=False).input_ids
                overlapping = list(model.roberta.embeddings.word_embeddings.weight[pieces])
            mean = torch.stack(overlapping).mean(0) if overlapping else torch.zeros(config.hidden_size)
            nodes.append(head.node_projection(mean).relu())
        if as_authors and not graph["sources"]:  # in these texts, a top with no edge
            nodes = []
        sides.append(naive_layers(head.layers, nodes, graph, config))
    if len(sides) == 2 and all(sides) and config.pair_attention:
        attended = [
            naive_attention(head.pair_attention, sides[side], sides[1 - side], side == 1 and as_authors)
            for side in (0, 1)
        ]
        sides = [naive_layers(head.composition_layers, attended[side], graphs[side], config) for side in (0, 1)]
    pooled = [torch.stack(nodes).amax(0) if nodes else torch.zeros(config.graph_dim) for nodes in sides]
    features = [head.output_projection(vector).relu() for vector in pooled]
    if config.concat_first_token and config.encoder_mode != "static":
        features.insert(0, model.fusion_head.dense(first_token).tanh())
    return model.fusion_head.out_proj(model.fusion_head.norm(torch.cat(features)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        FIELDS_OF_FORMAT[1],
        {"sentence_pair": False},
        {"num_bases": 100},
        {"unaligned_nodes": "zero"},
        {"num_labels": 1},
        {"graph_layer": "gcn"},
        {"graph_layer": "gat"},
        {"encoder_mode": "static"},
        {"sift_variant": "parallel"},
        {"pair_attention": False},
        {"concat_first_token": False},
        {"num_graph_layers": 1, "num_composition_layers": 3},
    ],
    ids=str,
)
@torch.no_grad()
def test_batched_model_equals_naive_loop_over_single_examples(encoder, options):
    model, processor = make_model(encoder, **options)
    examples = [texts[: 1 + model.config.sentence_pair] for texts in TEXTS]
    columns = list(zip(*examples, strict=True))
    graphs = dict(
        zip(("graph", "graph_pair"), ([graph_of(text) for text in column] for column in columns), strict=False)
    )
    found = model(**processor(*columns, **graphs, return_tensors="pt")).logits
    expected = torch.stack([naive_logits(model, processor.tokenizer, texts) for texts in examples])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
