"""The work that `speed.py` times, on one GLUE task's training rows."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from timing import Work
from torch_geometric.nn import FastRGCNConv, RGCNConv
from transformers import AutoModel, AutoTokenizer

from sift_hf import RobertaForSemanticGraphClassification, SemanticGraphProcessor, load_parser
from sift_hf.data.glue import TASKS, read_glue_file, to_hub_layout
from sift_hf.modeling.batching import batched
from sift_hf.modeling.layers_heads import HeadInputs
from sift_hf.modeling.layers_rgcn import GroupedEdges, GroupedRGCNConv
from sift_hf.modeling.match_lexicon import load_lexicon

BATCH_SIZE, MAX_LENGTH = 32, 256


class Workloads:
    """Round `n` is the `n`th random batch, the same for every contender."""

    def __init__(self, glue: Path, task: str, encoder: str, head: dict[str, int], rounds: int, device: Any) -> None:
        table = read_glue_file(TASKS[task], glue / TASKS[task].name / "train.tsv")
        rows = list(to_hub_layout(TASKS[task], table).shuffle(seed=0))
        self.batches = list(batched(rows, BATCH_SIZE))[: rounds + 1]
        self.encoder, self.device, self.head = encoder, device, head
        self.parser, self.tokenizer = load_parser("dm").to(device), AutoTokenizer.from_pretrained(encoder)
        load = partial(RobertaForSemanticGraphClassification.from_pretrained, encoder, max_seq_length=MAX_LENGTH)
        self.models = {
            "sift": load(relations=self.parser.config.relations, **head).to(device),
            "baseline": load(sift_variant="baseline").to(device),
        }
        self.load_matched = partial(load, relations=self.parser.config.relations, graph_matching=True)
        self.processors = {
            name: SemanticGraphProcessor(self.tokenizer, self.models[name].config) for name in ("sift", "baseline")
        }
        self.graphs = [self._parse(batch) for batch in self.batches]

    def _parse(self, batch: list[Any]) -> tuple[list[Any], list[Any]]:
        self.parser.word_encoder.pieces.cache_clear()  # as if every word were new
        graphs = self.parser([row[column] for column in ("sentence1", "sentence2") for row in batch])
        return graphs[: len(batch)], graphs[len(batch) :]

    def _inputs(self, name: str, batch: list[Any], graphs: Any = (None, None)) -> Any:
        first, second = [row["sentence1"] for row in batch], [row["sentence2"] for row in batch]
        return self.processors[name](first, second, graphs[0], graphs[1], return_tensors="pt").to(self.device)

    def _prepared(self, name: str) -> list[Any]:
        return [self._inputs(name, batch, graphs) for batch, graphs in zip(self.batches, self.graphs, strict=True)]

    def featurising(self) -> Work:
        return lambda number: self._inputs("sift", self.batches[number], self.graphs[number])

    def matching(self) -> dict[str, Work]:
        """All that `--graph_matching` adds to a step, and the step, with the default head, which is the smaller."""
        model = self.models["matched"] = self.load_matched().to(self.device)
        model.matcher.set(torch.rand_like(model.matcher.weight), model.matcher.bias)  # an unfitted one takes no step
        self.processors["matched"] = SemanticGraphProcessor(self.tokenizer, model.config)
        prepared = self._prepared("matched")

        def match(number: int) -> None:
            load_lexicon(model.config.lexicon).word_key.cache_clear()
            inputs = self._inputs("matched", self.batches[number], self.graphs[number])
            model.marks(inputs.match_marks, inputs.input_ids.shape[1]).sum().backward()
            model.matcher(HeadInputs(match_evidence=inputs.match_evidence))

        return {"matching": match, "step": self.training("matched", prepared)}

    def inference(self, name: str) -> Work:
        model, inputs = self.models[name].eval(), self._prepared(name)
        return torch.inference_mode()(lambda number: model(**inputs[number]))

    def inference_from_text(self, name: str) -> Work:
        model = self.models[name].eval()

        @torch.inference_mode()
        def work(number: int) -> None:
            batch = self.batches[number]
            model(**self._inputs(name, batch, self._parse(batch) if name == "sift" else (None, None)))

        return work

    def training(self, name: str, inputs: list[Any] | None = None) -> Work:
        """The Trainer's step, with its default optimiser and clipping."""
        model, batches = self.models[name].train(), inputs or self._prepared(name)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, lr=2e-5, fused=True)
        labels = torch.arange(BATCH_SIZE, device=self.device) % 2

        def work(number: int) -> None:
            model(**batches[number], labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()

        return work

    def graph_layer(self, kind: type) -> Work:
        """One layer, forward and backward, on a batch's real edges."""
        encoder, width = self.models["sift"].graph_encoder, self.head["graph_dim"]
        layer = kind(width, width, 2 * encoder.num_relations, self.head["num_bases"]).to(self.device)
        batches = []
        for inputs in self._prepared("sift"):
            sides = inputs.graph_nodes[..., 2]
            nodes = torch.randn(int((sides >= 0).sum()), width, device=self.device, requires_grad=True)
            batches.append((nodes, *encoder.list_edges(inputs.graph_edges, sides)))

        def work(number: int) -> None:
            nodes, sources, targets, relations = batches[number]
            if kind is GroupedRGCNConv:
                output = layer(nodes, GroupedEdges.from_edges(sources, targets, relations, len(nodes)))
            else:
                output = layer(nodes, torch.stack([sources, targets]), relations)
            output.sum().backward()
            layer.zero_grad()

        return work

    def parsing(self) -> Work:
        return lambda number: self._parse(self.batches[number])

    def encoding(self) -> Work:
        """The parser's sentences, in batches of similar length, so that padding does not flatter the parser."""
        encoder = AutoModel.from_pretrained(self.encoder, add_pooling_layer=False).to(self.device)

        @torch.inference_mode()
        def work(number: int) -> None:
            texts = [row[column] for row in self.batches[number] for column in ("sentence1", "sentence2")]
            for group in batched(sorted(self.tokenizer(texts, truncation=True).input_ids, key=len), 16):
                encoder(**self.tokenizer.pad({"input_ids": group}, return_tensors="pt").to(self.device))

        return work


GRAPH_LAYERS = {"ours": GroupedRGCNConv, "RGCNConv": RGCNConv, "FastRGCNConv": FastRGCNConv}
