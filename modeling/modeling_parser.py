"""A biaffine parser for dependency graphs (Dozat and Manning 2018) and trees (2017) over any transformer encoder."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from huggingface_hub import ModelCard
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .batching import group_by_length
from .biaffine import Biaffine
from .configuration_parser import BiaffineParserConfig
from .errors import InputError
from .graph import Edge, Graph, check_text, graph_over_words
from .hub import PushWithCard
from .parser_card import parser_card
from .parser_inputs import NUM_SHAPES, WordEncoder
from .trees import best_tree
from .words import MAX_SENTENCE_WORDS, split_sentences

# Part of the fingerprint: raise it when the same weights start to give other graphs, as after a change to the splitter.
_DECODING_VERSION = 1
_MAX_DISTANCE = 16
_BATCH_WORDPIECES = 2048
_MIN_CONFIDENCE = 0.45  # an edge raises the expected F1 if its chance of being right is over half that F1
NO_ARC = -1


class Parse(NamedTuple):
    """One sentence's edges and tops, as indices of its words."""

    edges: list[Edge]
    tops: list[int]


@dataclass
class ParserOutput(ModelOutput):
    """Position 0 on each word axis is the root, whose dependents are the tops."""

    loss: Tensor | None = None
    arc_scores: Tensor | None = None  # [batch, head, dependent]
    word_states: Tensor | None = None  # [batch, word, hidden]


class BiaffineParser(PushWithCard, PreTrainedModel):
    """Call it on a list of texts for their graphs; called with tensors, it is an ordinary trainable model."""

    config: BiaffineParserConfig
    base_model_prefix = "encoder"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer_data: Tensor

    def __init__(self, config: BiaffineParserConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        hidden_size = config.encoder_config.hidden_size
        self.dropout = nn.Dropout(config.head_dropout)
        self.arc_projection = _projection(hidden_size, config.arc_dim)
        self.label_projection = _projection(hidden_size, config.label_dim)
        self.arc_scorer = Biaffine(config.arc_dim or hidden_size)
        self.label_scorer = Biaffine(config.label_dim or hidden_size, len(config.relations))
        if config.surface_features:
            # Letter case marks names, and an uncased encoder would not see it.
            self.shape_embeddings = nn.Embedding(NUM_SHAPES, self.encoder.get_input_embeddings().embedding_dim)
            self.distance_scorer = nn.Linear(config.arc_dim or hidden_size, 2 * _MAX_DISTANCE + 1)
        # Among the weights, the vocabulary survives every save of a model that carries this parser.
        self.register_buffer("tokenizer_data", torch.zeros(config.tokenizer_bytes, dtype=torch.uint8))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, Biaffine) or module is getattr(self, "shape_embeddings", None):
            init.zeros_(module.weight)
        else:
            super()._init_weights(module)

    @classmethod
    def from_encoder(
        cls, name_or_path: str, encoder_options: dict[str, Any] | None = None, **options: Any
    ) -> "BiaffineParser":
        """An untrained parser over a pretrained encoder. `options` are `BiaffineParserConfig` fields."""
        encoder = AutoModel.from_pretrained(name_or_path, dtype=torch.float32, **(encoder_options or {}))
        tokenizer = AutoTokenizer.from_pretrained(name_or_path)
        packed = zlib.compress(tokenizer.backend_tokenizer.to_str().encode(), level=9)
        # RoBERTa reserves two of its positions.
        limit = min(tokenizer.model_max_length, getattr(encoder.config, "max_position_embeddings", 512) - 2)
        config = BiaffineParserConfig(
            encoder_config=encoder.config,
            base_model=name_or_path,
            max_wordpieces=limit,
            tokenizer_bytes=len(packed),
            **options,
        )
        encoder.config.name_or_path = ""
        parser = cls(config)
        parser.encoder.load_state_dict({name: encoder.state_dict()[name] for name in parser.encoder.state_dict()})
        parser.tokenizer_data.copy_(torch.frombuffer(bytearray(packed), dtype=torch.uint8))
        return parser

    @property
    def word_encoder(self) -> WordEncoder:
        return _unpack_tokenizer(self.tokenizer_data.cpu().numpy().tobytes(), self.config.max_wordpieces)

    @property
    def formalism(self) -> str:
        return self.config.formalism

    @property
    def fingerprint(self) -> str:
        """A hash of everything that decides the graphs."""
        config = self.config
        settings = [_DECODING_VERSION, config.formalism, config.structure, config.relations, config.single_relations]
        digest = hashlib.sha256(json.dumps(settings).encode())
        for _, tensor in sorted(self.state_dict().items()):
            digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
        return f"biaffine-{digest.hexdigest()[:16]}"

    def card(self, repo_id: str) -> ModelCard:
        return parser_card(self.config, repo_id)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if args and not isinstance(args[0], Tensor):
            return self.parse(*args, **kwargs)
        return super().__call__(*args, **kwargs)

    def forward(
        self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor, labels: Tensor | None = None
    ) -> ParserOutput:
        """Takes `WordEncoder`'s tensors. `labels` is [batch, head, dependent]: a relation's index, or `NO_ARC`."""
        words = self.dropout(self.embed_words(input_ids, word_ids, shape_ids))
        heads, dependents = self._project(self.arc_projection, words)
        arc_scores = self.arc_scorer.all_pairs(heads, dependents).float()
        if self.config.surface_features:
            # Each dependent also says how far away, and on which side, it expects a head.
            positions = torch.arange(words.shape[1], device=words.device)
            distances = (positions - positions[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
            by_distance = self.distance_scorer(dependents).gather(2, distances.expand(len(words), -1, -1)).mT
            arc_scores = arc_scores + by_distance * (positions > 0)[:, None]
        loss = None if labels is None else self.loss(arc_scores, words, word_ids, labels)
        return ParserOutput(loss=loss, arc_scores=arc_scores, word_states=words)

    def embed_words(self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor) -> Tensor:
        """Each word as the mean state of its wordpieces: [batch, word, hidden]."""
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        if self.config.surface_features:
            embeddings = embeddings + self.shape_embeddings(shape_ids)
        pieces = self.encoder(inputs_embeds=embeddings, attention_mask=word_ids >= 0).last_hidden_state
        positions = torch.arange(int(word_ids.max()) + 1, device=word_ids.device)
        in_word = (word_ids[:, None, :] == positions[:, None]).to(pieces.dtype)  # [batch, word, wordpiece]
        return in_word / in_word.sum(-1, keepdim=True).clamp(min=1) @ pieces

    def _project(self, projection: nn.Module | None, words: Tensor) -> Sequence[Tensor]:
        """The words as heads and as dependents."""
        return (words, words) if projection is None else self.dropout(projection(words)).chunk(2, dim=-1)

    def loss(self, arc_scores: Tensor, words: Tensor, word_ids: Tensor, labels: Tensor) -> Tensor:
        """Per word: the arcs' cross-entropy, and the labels' on the gold arcs alone."""
        possible, gold = _possible_arcs(word_ids), labels != NO_ARC
        if self.config.structure == "tree":
            arc_loss = -arc_scores.masked_fill(~possible, -1e9).log_softmax(dim=1)[gold].sum()
        else:
            arc_loss = functional.binary_cross_entropy_with_logits(
                arc_scores[possible], gold[possible].float(), reduction="sum"
            )
        arcs = gold.nonzero()
        arcs = arcs[arcs[:, 1] > 0]  # a top has no label
        label_loss = functional.cross_entropy(
            self._score_labels(words, arcs).float(), labels[arcs.unbind(1)], reduction="sum"
        )
        return (arc_loss + label_loss) / word_ids.amax(dim=1).sum()

    def decode(self, arc_scores: Tensor, words: Tensor, word_ids: Tensor) -> list[Parse]:
        lengths = word_ids.amax(dim=1).tolist()
        arc_scores = arc_scores.masked_fill(~_possible_arcs(word_ids), -1e4)
        chosen = arc_scores.sigmoid() > _MIN_CONFIDENCE
        if self.config.structure == "tree":
            chosen = torch.zeros_like(chosen)
            for row, (scores, length) in enumerate(zip(arc_scores.cpu().numpy(), lengths, strict=True)):
                chosen[row, best_tree(scores[: length + 1, : length + 1]), range(1, length + 1)] = True
        else:
            chosen[:, 0] &= arc_scores[:, 0] == arc_scores[:, 0].amax(dim=1, keepdim=True)  # one top at most
        arcs = chosen.nonzero()
        parses = [Parse([], []) for _ in lengths]
        label_chances, labels = self._score_labels(words, arcs).softmax(-1).max(-1)
        confidences = (arc_scores[chosen].sigmoid() * label_chances).tolist()
        candidates: list[dict[Edge, float]] = [{} for _ in lengths]
        for (row, head, dependent), label, confidence in zip(arcs.tolist(), labels.tolist(), confidences, strict=True):
            if head == 0:
                parses[row].tops.append(dependent - 1)
            else:
                candidates[row][head - 1, dependent - 1, self.config.relations[label]] = confidence
        for parse, edges in zip(parses, candidates, strict=True):
            parse.edges.extend(
                edges if self.config.structure == "tree" else _prune(edges, self.config.single_relations)
            )
        return parses

    def _score_labels(self, words: Tensor, arcs: Tensor) -> Tensor:
        heads, dependents = self._project(self.label_projection, words)
        row, head, dependent = arcs.unbind(1)
        return self.label_scorer(heads[row, head], dependents[row, dependent])

    @torch.no_grad()
    def parse_words(self, sentences: Sequence[Sequence[str]]) -> list[Parse]:
        """Parse sentences that are already split into words."""
        encode, parses = self.word_encoder, [Parse([], []) for _ in sentences]
        was_training = self.training
        self.eval()
        try:
            with torch.autocast(self.device.type, enabled=False):
                for group in group_by_length([encode.length(words) for words in sentences], _BATCH_WORDPIECES, 0.1):
                    inputs = {name: ids.to(self.device) for name, ids in encode([sentences[i] for i in group]).items()}
                    output = self(**inputs)
                    decoded = self.decode(output.arc_scores, output.word_states, inputs["word_ids"])
                    for index, parse in zip(group, decoded, strict=True):
                        parses[index] = parse
        finally:
            self.train(was_training)
        return parses

    def parse(self, texts: Sequence[str]) -> list[Graph]:
        """One graph for each text, with a component for each of its sentences."""
        if isinstance(texts, str):
            raise InputError("a parser takes a list of texts: parser([text])[0]")
        texts = list(texts)
        for text in texts:
            check_text(text)
        max_words = min(MAX_SENTENCE_WORDS, self.config.max_wordpieces - 2)
        split = [split_sentences(text, max_words) for text in texts]
        words = [
            [text[a:b] for a, b in spans] for text, sentences in zip(texts, split, strict=True) for spans in sentences
        ]
        parses = iter(self.parse_words(words))
        graphs = []
        for text, sentences in zip(texts, split, strict=True):
            spans, edges, tops = [], [], []  # type: ignore[var-annotated]
            for sentence in sentences:
                parse, offset = next(parses), len(spans)
                edges += [(source + offset, target + offset, relation) for source, target, relation in parse.edges]
                tops += [top + offset for top in parse.tops]
                spans += sentence
            graphs.append(graph_over_words(text, spans, edges, tops, self.formalism))
        return graphs


def _projection(hidden_size: int, width: int | None) -> nn.Module | None:
    return None if width is None else nn.Sequential(nn.Linear(hidden_size, 2 * width), nn.GELU())


def _prune(confidences: dict[Edge, float], single_relations: list[str]) -> list[Edge]:
    """The confident edges; of a head's several with one of `single_relations`, only the best."""
    best: dict[Edge, Edge] = {}
    for edge in sorted(confidences, key=confidences.__getitem__):
        head, dependent, relation = edge
        if confidences[edge] > _MIN_CONFIDENCE:
            best[head, -1 if relation in single_relations else dependent, relation] = edge
    return sorted(best.values())


def _possible_arcs(word_ids: Tensor) -> Tensor:
    """[batch, head, dependent]: no padding, no loops, and nothing points at the root."""
    positions = torch.arange(int(word_ids.max()) + 1, device=word_ids.device)
    real = positions <= word_ids.amax(dim=1, keepdim=True)
    return real[:, :, None] & real[:, None, :] & (positions[:, None] != positions) & (positions > 0)


@lru_cache(maxsize=4)
def _unpack_tokenizer(packed: bytes, max_wordpieces: int) -> WordEncoder:
    return WordEncoder(Tokenizer.from_str(zlib.decompress(packed).decode()), max_wordpieces)
