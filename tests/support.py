"""Tiny models, stand-in parsers and subprocesses for the tests."""

import json
import os
import random
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from transformers import (
    AutoConfig,
    AutoModelForMaskedLM,
    AutoTokenizer,
    BertTokenizer,
    RobertaConfig,
    RobertaForMaskedLM,
    RobertaTokenizer,
)

from sift_hf import RobertaForSemanticGraphClassification, SemanticGraphProcessor, load_parser
from sift_hf.commands import main
from sift_hf.demo.demos import generate_pairs
from sift_hf.modeling.cpu_kernels import HAS_ONEDNN
from sift_hf.modeling.graph import edges_of, make_graph, spans_of
from sift_hf.modeling.migration import FORMAT_1_FIELDS
from sift_hf.preprocessing.tables.writing import write_table

ROOT = Path(__file__).parent.parent
RELATIONS = ["ARG1", "ARG2", "BV"]
WITHOUT_SIFT_HF = "import sys; sys.modules['sift_hf'] = None\n"
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
# "The A verb the B .": each word's head, counted from 1, and its relation.
ARCS = [(2, "det"), (3, "nsubj"), (0, "root"), (5, "det"), (3, "obj"), (3, "punct")]
# The options of every model of both papers.
MODELS = [
    *({"sift_variant": variant} for variant in ("sift", "light", "baseline", "hidden", "parallel")),
    *({"sift_variant": variant, "encoder_mode": "frozen"} for variant in ("sift", "baseline", "hidden")),
    {"encoder_mode": "static"},
    {"graph_layer": "gcn"},
    {"graph_layer": "gat"},
    {"graph_control": "shuffled"},
    {"graph_control": "edgeless"},
    {"graph_control": "chain"},
    {"pair_attention": False},
    {"concat_first_token": False},
    {"num_graph_layers": 3, "num_composition_layers": 0, "graph_dropout": 0.2, "final_dropout": 0.1},
]
# These take pairs only.
MATCHING_MODELS = [
    {"sift_variant": "matcher"},
    {"graph_matching": True},
    {"graph_matching": True, "sift_variant": "baseline"},
    {"graph_matching": True, "encoder_mode": "frozen"},
    {"graph_matching": True, "encoder_mode": "static"},
]
FIELDS_OF_FORMAT = {1: FORMAT_1_FIELDS, 2: {}}
needs_onednn = pytest.mark.skipif(not HAS_ONEDNN, reason="needs an x86 processor")


def model_id(options):
    return "-".join(value if isinstance(value, str) else f"{name}={value}" for name, value in options.items())


def demo_texts():
    return [text for pair in generate_pairs("train", 100) for text in pair[:2]]


def byte_level_tokenizer():
    return RobertaTokenizer().train_new_from_iterator(demo_texts(), vocab_size=400, show_progress=False)


def wordpiece_tokenizer():
    """Not trained, since WordPiece's trainer gives another vocabulary in each run."""
    words = sorted({word for text in demo_texts() for word in re.findall(r"\w+|\S", text.lower())})
    letters = sorted(set("".join(words)))
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = dict.fromkeys([*special, *letters, *(f"##{letter}" for letter in letters), *words])
    return BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})


def make_encoder(folder, dropout=0.1):
    tokenizer = byte_level_tokenizer()
    tokenizer.save_pretrained(folder)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=514,
        type_vocab_size=1,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
        **TINY,
    )
    torch.manual_seed(0)
    RobertaForMaskedLM(config).save_pretrained(folder)
    return str(folder)


def make_other_encoder(folder, kind, auto_class=AutoModelForMaskedLM, **options):
    """Tiny and random, with weights large enough to show. ModernBERT and RoBERTa get a byte-level tokenizer."""
    tokenizer = byte_level_tokenizer() if kind in ("modernbert", "roberta", "mpnet") else wordpiece_tokenizer()
    particular = {
        "electra": {"embedding_size": 16},
        "albert": {"embedding_size": 16},
        "distilbert": {"hidden_dim": 64},
        "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32},
        "modernbert": {
            "classifier_pooling": "mean",
            "bos_token_id": 0,
            "eos_token_id": 2,
            "cls_token_id": 0,
            "sep_token_id": 2,
        },
    }.get(kind, {})
    sizes = {"vocab_size": len(tokenizer), "max_position_embeddings": 64, "initializer_range": 0.2, **TINY}
    config = AutoConfig.for_model(kind, pad_token_id=tokenizer.pad_token_id, **sizes, **particular, **options)
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def make_model(encoder, model_class=RobertaForSemanticGraphClassification, **options):
    """A model whose new weights are large enough for every part to show in the logits, and its processor."""
    torch.manual_seed(0)
    if options.get("sift_variant") not in ("baseline", "hidden", "matcher"):
        options = {"relations": RELATIONS, "graph_dim": 8, "num_bases": 3, **options}
    model = model_class.from_pretrained(encoder, **options)
    if model.config.sift_variant == "hidden":
        model.set_parser(load_parser("dm"))
    for name, parameter in model.named_parameters():
        if not name.startswith(("roberta", "backbone", "parser.")):
            torch.nn.init.normal_(parameter, std=0.3)
    if model.config.graph_matching:
        model.mix.set(encoder_weight=0.7, matcher_weight=0.4)
    return model, SemanticGraphProcessor.from_config(model.config, AutoTokenizer.from_pretrained(encoder))


def chain_graph(text, formalism="chain"):
    """Every run of non-spaces is a node, linked to the next."""
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    edges = [(node, node + 1, RELATIONS[node % 3]) for node in range(len(spans) - 1)]
    return make_graph(spans, text.split(), edges, [0][: len(spans)], formalism)


class ChainParser:
    def __init__(self, fingerprint=None):
        self.fingerprint, self.seen = fingerprint, []

    def __call__(self, texts):
        self.seen += texts
        return [chain_graph(text) for text in texts]


def run_model(model, processor, texts, pairs=None, **inputs):
    return model(**make_inputs(processor, texts, pairs), **inputs)


def make_inputs(processor, texts, pairs=None):
    graphs = {"graph": list(map(chain_graph, texts)), "graph_pair": pairs and list(map(chain_graph, pairs))}
    return processor(texts, pairs, **graphs, return_tensors="pt")


def triples(graph):
    return {
        (graph["concepts"][source], relation, graph["concepts"][target]) for source, target, relation in edges_of(graph)
    }


def anchored(text, graph):
    """Each concept with the text under its anchor."""
    return [
        (concept, text[start:end]) for concept, (start, end) in zip(graph["concepts"], spans_of(graph), strict=True)
    ]


def write_pairs(folder, split, count):
    write_table(folder / f"{split}.tsv", ["premise", "hypothesis", "label"], generate_pairs(split, count))
    return str(folder / f"{split}.tsv")


def write_bank(path, count):
    sentences = dict.fromkeys(hypothesis.replace(".", " .") for _, hypothesis, _ in generate_pairs("train", count))
    rows = (
        "".join(
            f"{i}\t{word}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n"
            for i, (word, (head, relation)) in enumerate(zip(text.split(), ARCS, strict=True), 1)
        )
        for text in sentences
    )
    return write(path, "\n".join(rows))


def edge_task(seed, count):
    """Does the first word point at "judge" or at "pilot"? Words, nodes and relation counts do not tell."""
    generator = random.Random(seed)
    for _ in range(count):
        words = ["saw", *generator.sample(["judge", "pilot", "the", "was", "by", "actor"], 6)]
        label = generator.choice(["judge", "pilot"])
        edge = {"sources": [0], "targets": [words.index(label)], "relations": ["ARG1"]}
        yield {"text": " ".join(words), "text_graph": {**chain_graph(" ".join(words)), **edge}, "label": label}


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def flags(**options):
    return [f"--{name}={value}" for name, value in options.items()]


def failure(*arguments):
    """The message of a command that must fail."""
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 2
    return str(stop.value)


def run_python(*arguments, env=None, cwd=ROOT, check=True):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or result.returncode == 0, result.stdout[-2000:] + result.stderr[-6000:]
    return result


@contextmanager
def serving(*arguments, python=sys.executable, **options):
    """`sift-hf serve` on a free port of loopback."""
    command = [python, "-m", "sift_hf", "serve", "--port=0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()
