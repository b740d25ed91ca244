"""Texts and their graphs in, the classifier's inputs out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Self

from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils import cached_file

from .checkpoint_damage import naming_damage
from .checkpoint_names import hub_options_in
from .configuration_sift import SiftConfigBase, config_class_for, read_config
from .errors import InputError, at, excerpt
from .graph import Graph, check_formalism, check_graph, check_text
from .inputs_collator import GRAPH_INPUTS, JUDGE_INPUTS, pad_inputs
from .inputs_graphs import graph_inputs, nodes_read, pieces_of_nodes
from .inputs_wordpieces import Wordpieces, tokenise
from .judge_inputs import read_for_judge
from .judge_layers import load_sentence_tokenizer
from .layers_pair_attention import check_pair_size
from .match_evidence import evidence_of
from .match_findings import list_marks
from .match_pairing import match_for
from .parser_carried import CarriedParser
from .prediction import too_long
from .verifier_marks import mark_wordpieces

_PARSER_LOCK = Lock()  # loading changes process-wide settings for a moment
_PADDINGS = (None, False, "do_not_pad", True, "longest", "max_length")
_TRUNCATIONS = (None, False, "do_not_truncate", True, "longest_first", "only_first", "only_second")


class SemanticGraphProcessor(ProcessorMixin):
    """Tokenises texts and aligns their graphs with the wordpieces. Every setting comes from the model's `config`."""

    _parser: Any = None
    _sentence_tokenizer: Any = None
    _hub_options: Mapping[str, Any] = {}

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: SiftConfigBase) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError("graphs are aligned by character offsets, which only a fast tokenizer gives")
        if tokenizer.pad_token_id is None:
            raise InputError("the tokenizer has no padding token, so examples cannot be batched")
        super().__init__(tokenizer)
        self.config = config

    @classmethod
    def from_config(cls, config: SiftConfigBase, tokenizer: PreTrainedTokenizerBase) -> Self:
        return cls(tokenizer, config)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *_: Any, **kwargs: Any) -> Self:
        source, options = str(pretrained_model_name_or_path), hub_options_in(kwargs)
        with naming_damage(source, **options):
            return cls._load(source, options)

    @classmethod
    def _load(cls, source: str, options: dict[str, Any]) -> Self:
        def find(name: str) -> str | None:
            return cached_file(source, name, _raise_exceptions_for_missing_entries=False, **options)

        if not find("config.json") and (saved_alone := find("processor_config.json")):
            values = json.loads(Path(saved_alone).read_text(encoding="utf-8"))["config"]
            config = config_class_for(values["model_type"])(**values)
        else:
            config = read_config(source, **options)
            config.name_or_path = source
        if config.base_model == source and not config.is_finetuned:
            # An encoder. Only its own model type says which special tokens its tokenizer has.
            tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False, **options)
        elif find("tokenizer.json"):
            tokenizer = AutoTokenizer.from_pretrained(source, config=config, trust_remote_code=False, **options)
        elif config.base_model is None or config.base_model.startswith("./"):
            raise InputError(f"{source} has no tokenizer: save or push the processor there too")
        else:  # a model saved without its processor; finetuning leaves the vocabulary as it was
            elsewhere = {key: value for key, value in options.items() if key not in ("revision", "subfolder")}
            tokenizer = AutoTokenizer.from_pretrained(config.base_model, trust_remote_code=False, **elsewhere)
        processor = cls(tokenizer, config)
        processor._hub_options = options
        return processor

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if not name.startswith("_")}

    def share_with(self, model: Any) -> None:
        """Take what would otherwise be read from the checkpoint again."""
        if self.config.is_judge:
            self._sentence_tokenizer = model.judge.sentence_tokenizer

    @property
    def tokenizers(self) -> list[Any]:
        """A judge has a second, for its sentence encoder."""
        if not self.config.is_judge:
            return [self.tokenizer]
        if self._sentence_tokenizer is None:
            self._sentence_tokenizer = load_sentence_tokenizer(self.config, dict(self._hub_options))
        return [self.tokenizer, self._sentence_tokenizer]

    @property
    def model_input_names(self) -> list[str]:
        return self.input_names(with_graphs=True)

    def input_names(self, with_graphs: bool) -> list[str]:
        """SIFT-Light takes examples with graphs and without."""
        config = self.config
        is_needed = {
            **dict.fromkeys(["input_ids", "attention_mask"], config.has_encoder),
            "token_type_ids": config.has_encoder and config.takes_token_types,
            **dict.fromkeys(GRAPH_INPUTS, config.has_graph_layers and with_graphs),
            "text_characters": config.variant_spec.reads_parser_states,
            **dict.fromkeys(JUDGE_INPUTS, config.is_judge),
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
        *,
        padding: bool | str | None = None,
        truncation: bool | str | None = None,
        max_length: int | None = None,
    ) -> BatchEncoding:
        """Encode one example, or lists of them.

        Args:
            text, text_pair: The text, and the second of a pair.
            graph, graph_pair: Their graphs. One that is not given comes from the checkpoint's own parser.
            return_tensors, padding, truncation, max_length: A tokenizer's, except that truncation is on unless it is
                turned off, and that tensors are always padded.

        Returns:
            The model's inputs. `truncated` says which examples were cut. It is an attribute and not a key, so that the
            keys are the model's inputs. NumPy arrays go on to ONNX Runtime without it, so for those a long example is
            refused unless `truncation` is given.
        """
        may_cut = truncation is not None or return_tensors != "np"
        truncation, max_length = self.check_lengths(padding, truncation, max_length)
        single = isinstance(text, str) or text is None
        if (text_pair is not None) != self.config.sentence_pair:
            takes = "pairs: give text_pair too" if self.config.sentence_pair else "single texts, not pairs"
            raise InputError(f"this model takes {takes} (its sentence_pair is {self.config.sentence_pair})")
        texts = [_as_list(column, single) for column in (text, text_pair)[: self.config.num_texts]]
        given = [None if found is None else _as_list(found, single) for found in (graph, graph_pair)[: len(texts)]]
        graphs = self._graphs(texts, given)
        if len({len(column) for column in texts + graphs}) > 1:
            raise InputError("the lists of texts and graphs differ in length")
        for row in range(len(texts[0])):
            with at(None if single else f"example {row + 1}"):
                for side, column in enumerate(texts):
                    self.check(column[row], graphs[side][row] if graphs else None, bool(graphs))
        inputs = self.featurise(texts, graphs, truncation, max_length)
        truncated = inputs.pop("truncated")
        if any(truncated) and not may_cut:
            raise InputError(f"example {truncated.index(True) + 1}: {too_long(self.config, max_length)}")
        encoding = self._as_encoding(inputs, single, return_tensors, padding, max_length)
        encoding.truncated = truncated[0] if single and return_tensors is None else truncated
        return encoding

    def _as_encoding(
        self, inputs: dict[str, list[Any]], single: bool, return_tensors: str | None, padding: Any, max_length: int
    ) -> Any:
        if return_tensors is not None or padding not in (None, False, "do_not_pad"):
            padded = pad_inputs(inputs, self.tokenizer.pad_token_id, max_length if padding == "max_length" else 1)
            if return_tensors is not None:
                return BatchEncoding(padded, tensor_type=return_tensors)
            inputs = {name: tensor.tolist() for name, tensor in padded.items()}
        return BatchEncoding({name: values[0] for name, values in inputs.items()} if single else inputs)

    def check_lengths(
        self, padding: Any = None, truncation: Any = None, max_length: int | None = None
    ) -> tuple[bool | str, int]:
        """The `truncation` and `max_length` that `featurise` takes, from those that a tokenizer does."""
        for name, value, choices in (("padding", padding, _PADDINGS), ("truncation", truncation, _TRUNCATIONS)):
            if value not in choices:
                raise InputError(f"{name} must be one of {choices[1:]}, not {value!r}")
        least = self.tokenizer.num_special_tokens_to_add(self.config.sentence_pair) + 1
        if max_length is not None and not least <= max_length <= self.config.max_positions:
            raise InputError(f"max_length must be from {least} to {self.config.max_positions}, not {max_length}")
        return truncation not in (False, "do_not_truncate") and (truncation or True), max_length or self.max_length

    def _graphs(self, texts: list[list[Any]], given: list[list[Graph] | None]) -> list[list[Graph]]:
        """One column for each of the texts', or none if the model is to run without."""
        has_some = any(column is not None for column in given)
        if not (self.config.needs_graphs or (self.config.uses_graphs and has_some)):
            return []
        with _PARSER_LOCK:
            if None in given and self._parser is None:
                self._parser = CarriedParser.of_checkpoint(self.config.name_or_path, self.config, **self._hub_options)
        if None in given and self._parser is None:
            raise InputError(
                f"this model needs {'graph and graph_pair' if len(texts) == 2 else 'graph'} with each text, "
                "since it was not loaded from a checkpoint that carries a parser"
            )
        return [self._parser(column) if found is None else found for column, found in zip(texts, given, strict=True)]

    def check(self, text: Any, graph: Any, with_graph: bool) -> None:
        """Raise `InputError` unless this model can read the text and its graph."""
        check_text(text)
        if with_graph:
            check_graph(graph, text)
            check_formalism(graph.get("formalism"), self.config.formalism)

    def featurise(
        self,
        texts: Sequence[Sequence[str]],
        graphs: Sequence[Sequence[Graph]],
        truncation: bool | str = True,
        max_length: int | None = None,
    ) -> dict[str, list[Any]]:
        """Unpadded inputs, and whether each example was truncated, for one or two columns of checked texts."""
        config = self.config
        inputs: dict[str, list[Any]] = {name: [] for name in (*self.input_names(bool(graphs)), "truncated")}
        relation_ids = {relation: index for index, relation in enumerate(config.relations, start=1)}
        tokenised = self.wordpieces(texts, truncation, max_length) if texts[0] and config.has_encoder else []
        judged = self._read_for_judge(texts, truncation)
        for row in range(len(texts[0])):
            example, its_graphs = [column[row] for column in texts], [column[row] for column in graphs]
            found: dict[str, Any] = _encoder_inputs(tokenised[row]) if tokenised else judged[row]
            pieces = pieces_of_nodes(its_graphs, tokenised[row]) if tokenised else []
            if "graph_nodes" in inputs:
                found |= graph_inputs(example, its_graphs, pieces, relation_ids, config, self.tokenizer)
                if config.sentence_pair and config.pair_attention:
                    with at(f"the pair that starts with {excerpt(example[0])}"):
                        check_pair_size(len(found["graph_nodes"]))
            if "text_characters" in inputs:
                kept = [text[slice(*tokenised[row].kept_span(side))] for side, text in enumerate(example)]
                found["text_characters"] = [[ord(char), side] for side, text in enumerate(kept) for char in text]
            if "match_evidence" in inputs:  # of the whole texts, even where the encoder gets only their start
                findings = evidence_of(config).find(match_for(config, example, its_graphs))
                found["match_evidence"] = evidence_of(config).count(findings)
            if config.is_verifier:
                found["match_marks"] = mark_wordpieces(config, example, its_graphs, tokenised[row].pieces)
            elif "match_marks" in inputs:
                found["match_marks"] = list_marks(findings, pieces)
            for name, values in inputs.items():
                values.append(found[name])
        return inputs

    def would_cut(self, texts: Sequence[Sequence[str]]) -> list[bool]:
        """`featurise`'s `truncated`, which needs no graphs."""
        if not self.config.has_encoder:
            return [example["truncated"] for example in self._read_for_judge(texts)]
        return [example.is_truncated for example in self.wordpieces(texts)]

    def _read_for_judge(self, texts: Sequence[Sequence[str]], truncation: bool | str = True) -> list[dict[str, Any]]:
        """For any other model, only that nothing is cut."""
        if not (self.config.is_judge and self.config.judge_config):
            return [{"truncated": False} for _ in texts[0]]
        examples = read_for_judge(self.tokenizers, self.config.judge_config, texts)
        for text, example in zip(texts[0], examples, strict=True):
            if example["truncated"] and not truncation:
                raise InputError(f"the example that starts with {excerpt(text)}: {too_long(self.config)}")
        return examples

    def kept_nodes(self, texts: Sequence[str], graphs: Sequence[Graph]) -> list[list[int]]:
        """Which nodes of one example's graphs the graph layers get, in the order of `graph_nodes`."""
        pieces = pieces_of_nodes(graphs, self.wordpieces([[text] for text in texts])[0])
        return [nodes_read(graph, found, self.config) for graph, found in zip(graphs, pieces, strict=True)]

    def wordpieces(
        self, texts: Sequence[Sequence[str]], truncation: bool | str = True, limit: int | None = None
    ) -> list[Wordpieces]:
        examples = tokenise(self.tokenizer, texts, truncation, limit or self.max_length, self.config.adds_prefix_space)
        for text, example in zip(texts[0], examples, strict=True):
            if len(example.input_ids) > self.config.max_positions:
                raise InputError(
                    f"the example that starts with {excerpt(text)} has {len(example.input_ids):,} wordpieces, and the "
                    f"encoder takes {self.config.max_positions:,}: leave truncation on"
                )
        return examples


def _encoder_inputs(example: Wordpieces) -> dict[str, Any]:
    return {
        "input_ids": example.input_ids,
        "attention_mask": [1] * len(example.input_ids),
        "token_type_ids": example.token_type_ids,
        "truncated": example.is_truncated,
    }


def _as_list(value: Any, single: bool) -> list[Any]:
    if single:
        return [value]
    if isinstance(value, str | Mapping):
        raise InputError("give one example, or a list for each of the texts and graphs, not a mix")
    return list(value)


SemanticGraphProcessor.register_for_auto_class()
