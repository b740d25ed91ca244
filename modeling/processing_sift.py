"""Texts and their graphs in, the classifier's inputs out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from tokenizers import Encoding
from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils import cached_file

from .alignment import align_nodes, concept_texts
from .collator import GRAPH_INPUTS, pad_inputs
from .configuration_sift import SemanticGraphConfig
from .controls import apply_control
from .errors import InputError, at
from .evidence import count_features, list_marks
from .graph import Graph, Span, check_formalism, check_graph, check_text, edges_of, spans_of
from .matching import match

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


class SemanticGraphProcessor(ProcessorMixin):
    """Tokenises texts and aligns their graphs with the wordpieces. Every setting comes from the model's `config`."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: SemanticGraphConfig) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError("graphs are aligned by character offsets, which only a fast tokenizer gives")
        super().__init__(tokenizer)
        self.config = config

    @classmethod
    def from_config(cls, config: SemanticGraphConfig, tokenizer: PreTrainedTokenizerBase) -> Self:
        return cls(tokenizer, config)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *_: Any, **kwargs: Any) -> Self:
        source, options = (
            str(pretrained_model_name_or_path),
            {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs},
        )

        def find(name: str) -> str | None:
            return cached_file(source, name, _raise_exceptions_for_missing_entries=False, **options)

        if not find("config.json") and (saved_alone := find("processor_config.json")):
            config = SemanticGraphConfig(**json.loads(Path(saved_alone).read_text(encoding="utf-8"))["config"])
        else:
            config = SemanticGraphConfig.from_pretrained(source, **options)
        if config.base_model == source and not config.is_finetuned:
            # An encoder. Only its own model type says which special tokens its tokenizer has.
            return cls(AutoTokenizer.from_pretrained(source, trust_remote_code=False, **options), config)
        if find("tokenizer.json"):
            return cls(AutoTokenizer.from_pretrained(source, config=config, trust_remote_code=False, **options), config)
        # A model saved without its processor. Finetuning leaves the vocabulary as it was.
        if config.base_model is None:
            raise InputError(f"{source} has no tokenizer: save or push the processor there too")
        options = {key: value for key, value in options.items() if key not in ("revision", "subfolder")}
        return cls(AutoTokenizer.from_pretrained(config.base_model, trust_remote_code=False, **options), config)

    @property
    def model_input_names(self) -> list[str]:
        return self.input_names(with_graphs=True)

    def input_names(self, with_graphs: bool) -> list[str]:
        """SIFT-Light takes examples with graphs and without."""
        config = self.config
        is_needed = {
            **dict.fromkeys(["input_ids", "attention_mask"], config.has_encoder),
            **dict.fromkeys(GRAPH_INPUTS, config.has_graph_layers and with_graphs),
            "text_characters": config.sift_variant == "hidden",
            "match_evidence": config.has_matcher,
            "match_marks": config.has_marks,
        }
        return [name for name, needed in is_needed.items() if needed]

    @property
    def max_length(self) -> int:
        return self.config.max_wordpieces

    def __call__(
        self,
        text: str | Sequence[str],
        text_pair: str | Sequence[str] | None = None,
        graph: Graph | Sequence[Graph] | None = None,
        graph_pair: Graph | Sequence[Graph] | None = None,
        return_tensors: str | None = None,
    ) -> BatchEncoding:
        """Encode one example, or lists of them. With `return_tensors` the result is a padded batch."""
        single = isinstance(text, str) or text is None
        if (text_pair is not None) != self.config.sentence_pair:
            takes = "pairs: give text_pair too" if self.config.sentence_pair else "single texts, not pairs"
            raise InputError(f"this model takes {takes} (its sentence_pair is {self.config.sentence_pair})")
        sides = [(text, graph), (text_pair, graph_pair)][: self.config.num_texts]
        given = [graphs is not None for _, graphs in sides]
        with_graphs = self.config.needs_graphs or (self.config.uses_graphs and any(given))
        if with_graphs and not all(given):
            raise InputError(
                f"this model needs {'graph and graph_pair' if len(sides) == 2 else 'graph'} with each text"
            )
        texts = [_as_list(texts, single) for texts, _ in sides]
        graphs = [_as_list(graphs, single) for _, graphs in sides] if with_graphs else []
        if len({len(column) for column in texts + graphs}) > 1:
            raise InputError("the lists of texts and graphs differ in length")
        for row in range(len(texts[0])):
            with at(None if single else f"example {row + 1}"):
                for side, column in enumerate(texts):
                    self.check(column[row], graphs[side][row] if graphs else None, with_graphs)
        inputs = self.featurise(texts, graphs)
        del inputs["truncated"]
        if return_tensors is not None:
            return BatchEncoding(pad_inputs(inputs, self.tokenizer.pad_token_id), tensor_type=return_tensors)
        return BatchEncoding({name: values[0] for name, values in inputs.items()} if single else inputs)

    def check(self, text: Any, graph: Any, with_graph: bool) -> None:
        """Raise `InputError` unless this model can read the text and its graph."""
        check_text(text)
        if with_graph:
            check_graph(graph, text)
            check_formalism(graph.get("formalism"), self.config.formalism)

    def featurise(self, texts: Sequence[Sequence[str]], graphs: Sequence[Sequence[Graph]]) -> dict[str, list[Any]]:
        """Unpadded inputs, and whether each example was truncated, for one or two columns of checked texts."""
        inputs: dict[str, list[Any]] = {name: [] for name in (*self.input_names(bool(graphs)), "truncated")}
        if not texts[0]:
            return inputs
        relation_ids = {relation: index for index, relation in enumerate(self.config.relations, start=1)}
        encoded = self._tokenise(*texts, max_length=self.max_length) if self.config.has_encoder else None
        for row in range(len(texts[0])):
            example, its_graphs = [column[row] for column in texts], [column[row] for column in graphs]
            found: dict[str, Any] = {"truncated": False}
            pieces: list[dict[int, Span]] = []
            if encoded is not None:
                encoding = encoded.encodings[row]
                found["truncated"] = self._is_truncated(encoding, example)
                found.update(input_ids=encoded["input_ids"][row], attention_mask=encoded["attention_mask"][row])
                pieces = _pieces_of_nodes(its_graphs, encoding, found["truncated"])
            if "graph_nodes" in inputs:
                found.update(zip(GRAPH_INPUTS, self._align(example, its_graphs, pieces, relation_ids), strict=True))
            if "text_characters" in inputs:
                kept = [text[slice(*_kept_span(encoding, side))] for side, text in enumerate(example)]
                found["text_characters"] = [[ord(char), side] for side, text in enumerate(kept) for char in text]
            if "match_evidence" in inputs:  # of the whole texts, even where the encoder gets only their start
                findings = [side.findings() for side in match(example, its_graphs, self.config.graph_control)]
                found["match_evidence"] = count_features(findings)
                if "match_marks" in inputs:
                    found["match_marks"] = list_marks(findings, pieces)
            for name, value in found.items():
                inputs[name].append(value)
        return inputs

    def kept_nodes(self, texts: Sequence[str], graphs: Sequence[Graph]) -> list[list[int]]:
        """Which nodes of one example's graphs survive truncation, in the order of `graph_nodes`."""
        [encoding] = self._tokenise(*([text] for text in texts), max_length=self.max_length).encodings
        return [list(nodes) for nodes in _pieces_of_nodes(graphs, encoding, self._is_truncated(encoding, texts))]

    def _is_truncated(self, encoding: Encoding, texts: Sequence[str]) -> bool:
        return len(encoding) == self.max_length and _lost_text(encoding, texts)

    def _tokenise(self, *columns: Sequence[str], **options: Any) -> BatchEncoding:
        # A lone surrogate, which the tokenizer refuses, becomes one "?", so offsets hold. A literal "</s>" is text.
        texts = ([text.encode(errors="replace").decode() for text in column] for column in columns)
        return self.tokenizer(*texts, truncation=True, split_special_tokens=True, return_attention_mask=True, **options)

    def _align(
        self, texts: list[str], graphs: list[Graph], pieces: list[dict[int, Span]], relation_ids: dict[str, int]
    ) -> tuple[list[list[int]], ...]:
        nodes: list[list[int]] = []
        edges: list[list[int]] = []
        unanchored: dict[int, str] = {}
        for side, graph in enumerate(graphs):
            kept: dict[int, int] = {}
            for node, span in pieces[side].items():
                kept[node] = len(nodes)
                nodes.append([*span, side])
            floating = [node for node, row in kept.items() if nodes[row][:2] == [0, 0]]
            if floating and graph.get("concepts") is not None and len(graph["concepts"]) > 0:
                concepts = concept_texts(graph)
                unanchored.update({kept[node]: " " + concepts[node] for node in floating})
            whole = [edge for edge in edges_of(graph) if edge[0] in kept and edge[1] in kept]
            seen = apply_control(self.config.graph_control, texts[side], list(kept), whole, spans_of(graph))
            for source, target, relation in seen:
                edges.append([kept[source], kept[target], relation_ids.get(relation, 0)])
        if not unanchored or self.config.unaligned_nodes == "zero":
            return nodes, edges, []
        spelled = self._tokenise(list(unanchored.values()), add_special_tokens=False, max_length=32)["input_ids"]
        return nodes, edges, [[node, piece] for node, ids in zip(unanchored, spelled, strict=True) for piece in ids]


def _as_list(value: Any, single: bool) -> list[Any]:
    if single:
        return [value]
    if isinstance(value, str | Mapping):
        raise InputError("give one example, or a list for each of the texts and graphs, not a mix")
    return list(value)


def _pieces(encoding: Encoding, side: int) -> list[tuple[int, tuple[int, int]]]:
    tokens = enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True))
    return [(position, span) for position, (sequence, span) in tokens if sequence == side]


def _pieces_of_nodes(graphs: Sequence[Graph], encoding: Encoding, truncated: bool) -> list[dict[int, Span]]:
    """For each graph, the nodes that were not cut off, and the positions of their wordpieces."""
    aligned = (align_nodes(spans_of(graph), _pieces(encoding, side), truncated) for side, graph in enumerate(graphs))
    return [{node: span for node, span in enumerate(spans) if span is not None} for spans in aligned]


def _kept_span(encoding: Encoding, side: int) -> tuple[int, int]:
    spans = [span for _, span in _pieces(encoding, side)] or [(0, 0)]
    return spans[0][0], spans[-1][1]


def _lost_text(encoding: Encoding, texts: Sequence[str]) -> bool:
    for side, text in enumerate(texts):
        start, end = _kept_span(encoding, side)
        if (text[:start] + text[end:]).strip():
            return True
    return False


SemanticGraphProcessor.register_for_auto_class()
