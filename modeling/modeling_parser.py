"""A biaffine parser for dependency graphs (Dozat and Manning 2018) and trees (2017) over any transformer encoder."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, TypeVar

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer
from transformers import initialization as init
from transformers.utils import ModelOutput

from .batching import group_by_length
from .checkpoint_saving import SavedWhole
from .configuration_parser import BiaffineParserConfig
from .cpu_kernels import cpu_kernels
from .cpu_precision import Precision
from .encoder_packing import can_pack, encode_packed
from .graph import Graph
from .layers_biaffine import Biaffine
from .parser_arc_scoring import ArcProbabilities, ArcScoring, UncachedGelu, average_words
from .parser_decoding import Parse, parse_texts, split_texts
from .parser_inputs import NUM_SHAPES, WordEncoder
from .parser_words import MAX_SENTENCE_WORDS
from .quantization import SCALE, to_int8

# Part of the fingerprint: raise it when the same weights start to give other graphs, as after a change to the splitter.
_DECODING_VERSION = 1
# The most wordpieces in a batch, and the largest share of padding. A CPU's encoder skips padding.
_CPU_BATCH, _GPU_BATCH = (2048, 0.3), (2048, 0.1)
Result = TypeVar("Result")


@dataclass
class ParserOutput(ModelOutput):
    """Position 0 on each word axis is the root, whose dependents are the tops."""

    loss: Tensor | None = None
    arc_scores: Tensor | None = None  # [batch, head, dependent]
    word_states: Tensor | None = None  # [batch, word, hidden]


class BiaffineParser(SavedWhole, ArcScoring):
    """Call it on a list of texts for their graphs; called with tensors, it is an ordinary trainable model."""

    config: BiaffineParserConfig
    base_model_prefix = "encoder"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer_data: Tensor
    precision: Precision | None = None  # never saved

    def __init__(self, config: BiaffineParserConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        for module in list(self.encoder.modules()):
            if vars(module).get("act") is functional.gelu:  # as in transformers' own module
                module.act = UncachedGelu()
        self.add_scorers(config.encoder_config.hidden_size)
        if config.surface_features:
            # Letter case marks names, and an uncased encoder would not see it.
            self.shape_embeddings = nn.Embedding(NUM_SHAPES, self.encoder.get_input_embeddings().embedding_dim)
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

    @classmethod
    def from_stored(cls, config: BiaffineParserConfig, stored: Mapping[str, Tensor]) -> Self:
        """In float32, from weights of which any matrix may be int8."""
        return cls.from_pretrained(None, config=config, state_dict=expand(stored), dtype=torch.float32)

    # transformers looks among the parameters for these two, and a replica of `nn.DataParallel` has none.
    @property
    def device(self) -> torch.device:
        return self.encoder.get_input_embeddings().weight.device

    @property
    def dtype(self) -> torch.dtype:
        return self.encoder.get_input_embeddings().weight.dtype

    @property
    def word_encoder(self) -> WordEncoder:
        return _unpack_tokenizer(self.tokenizer_data.cpu().numpy().tobytes(), self.config.max_wordpieces)

    @property
    def formalism(self) -> str:
        return self.config.formalism

    @property
    def max_words(self) -> int:
        """A longer sentence is parsed in parts."""
        return min(MAX_SENTENCE_WORDS, self.config.max_wordpieces - 2)

    @property
    def fingerprint(self) -> str:
        """A hash of everything that decides the graphs."""
        config = self.config
        settings = [_DECODING_VERSION, config.formalism, config.structure, config.relations, config.single_relations]
        digest = hashlib.sha256(json.dumps(settings).encode())
        for _, tensor in sorted(self.state_dict().items()):
            digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
        return f"biaffine-{digest.hexdigest()[:16]}" + (f"-{self.precision.name}" if self.precision else "")

    def set_precision(self, asked: str) -> None:
        """For parsing on a CPU. On a GPU a parser is cheap, and keeps to float32."""
        precision = Precision([self.encoder], asked, torch.device("cpu"))
        self.precision = None if precision.name == "float32" else precision

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if args and not isinstance(args[0], Tensor):
            return self.parse(*args, **kwargs)
        return super().__call__(*args, **kwargs)

    def forward(
        self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor, labels: Tensor | None = None
    ) -> ParserOutput:
        """Takes `tensors`. `labels` are as for `loss`."""
        # Checkpointing draws dropout again in the backward pass, with PyTorch's kernels.
        with cpu_kernels() if input_ids.is_cpu and not self.encoder.is_activation_checkpointing else nullcontext():
            words = self.dropout(self.embed_words(input_ids, word_ids, shape_ids))
        arc_scores = self.score_arcs(words)
        loss = None if labels is None else self.loss(arc_scores, words, word_ids, labels)
        return ParserOutput(loss=loss, arc_scores=arc_scores, word_states=words)

    def embed_words(self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor) -> Tensor:
        """Each word as the mean state of its wordpieces: [batch, word, hidden]."""
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        if self.config.surface_features:
            embeddings = embeddings + self.shape_embeddings(shape_ids)
        inputs = {"inputs_embeds": embeddings, "attention_mask": word_ids >= 0}
        if embeddings.is_cpu and can_pack(self.encoder, word_ids >= 0):
            return average_words(encode_packed(self.encoder, inputs), word_ids)
        return average_words(self.encoder(**inputs).last_hidden_state, word_ids)

    def tensors(self, sentences: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(ids).to(self.device) for name, ids in self.word_encoder(sentences).items()}

    def parse_words(self, sentences: Sequence[Sequence[str]]) -> list[Parse]:
        """Parse sentences that are already split into words."""
        return self._read_scores(sentences, self.decode)

    def weigh_arcs(self, sentences: Sequence[Sequence[str]]) -> list[ArcProbabilities]:
        """What this parser would teach another about sentences that are already split into words."""
        return self._read_scores(sentences, self.probabilities)

    def _read_scores(
        self, sentences: Sequence[Sequence[str]], read: Callable[[Tensor, Tensor, Tensor], list[Result]]
    ) -> list[Result]:
        def compute(inputs: dict[str, Tensor]) -> list[Result]:
            words = self.embed_words(**inputs)
            return read(self.score_arcs(words), words, inputs["word_ids"])

        return self._for_each_sentence(sentences, compute)

    def pool(self, texts: Sequence[str]) -> Tensor:
        """The maximum over each text's word states, or zeros if it has no words: [text, hidden]."""

        def pool(inputs: dict[str, Tensor]) -> Tensor:
            words, lengths = self.embed_words(**inputs)[:, 1:], inputs["word_ids"].amax(dim=1, keepdim=True)
            padding = torch.arange(words.shape[1], device=words.device) >= lengths
            return words.masked_fill(padding[..., None], -torch.inf).amax(dim=1)

        split, sentences = split_texts(texts, self.max_words)
        vectors = iter(self._for_each_sentence(sentences, pool))
        zeros = torch.zeros(self.config.encoder_config.hidden_size, device=self.device)
        return torch.stack([torch.stack([next(vectors) for _ in spans] or [zeros]).amax(dim=0) for spans in split])

    @torch.no_grad()
    def _for_each_sentence(
        self, sentences: Sequence[Sequence[str]], compute: Callable[[dict[str, Tensor]], Iterable[Result]]
    ) -> list[Result]:
        """Run `compute` on batches of similar length, in eval mode and in the parser's own precision."""
        encode, was_training = self.word_encoder, self.training
        limits = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH
        results: dict[int, Result] = {}
        if was_training:  # switching takes a tenth of the time of parsing one pair
            self.eval()
        try:
            with torch.autocast(self.device.type, enabled=False), self._kernels():
                for group in group_by_length([encode.length(words) for words in sentences], *limits):
                    inputs = self.tensors([sentences[index] for index in group])
                    results.update(zip(group, compute(inputs), strict=True))
        finally:
            if was_training:
                self.train()
        return [results[index] for index in range(len(sentences))]

    def _kernels(self) -> AbstractContextManager[Any]:
        if self.device.type != "cpu":
            return nullcontext()
        return cpu_kernels() if self.precision is None else self.precision()

    def parse(self, texts: Sequence[str]) -> list[Graph]:
        """One graph for each text, with a component for each of its sentences."""
        return parse_texts(texts, self.parse_words, self.max_words, self.formalism)


def without_precision(fingerprint: str | None) -> str | None:
    """The same parser's fingerprint in float32."""
    return fingerprint and fingerprint.removesuffix("-bfloat16").removesuffix("-int8")


@lru_cache(maxsize=4)
def _unpack_tokenizer(packed: bytes, max_wordpieces: int) -> WordEncoder:
    return WordEncoder(Tokenizer.from_str(zlib.decompress(packed).decode()), max_wordpieces)


def shrink(weights: Mapping[str, Tensor], lossless: bool = False) -> dict[str, Tensor]:
    """With `lossless`, only the matrices that `expand` gives back bit for bit: those that were stored so before."""
    stored = dict(weights)
    for name, matrix in weights.items():
        if matrix.dim() > 1 and matrix.is_floating_point() and not matrix.is_meta:
            matrix = matrix.detach().cpu().float()
            integers, scale = map(torch.from_numpy, to_int8(matrix.numpy()))
            if not lossless or torch.equal(integers * scale, matrix):
                stored[name], stored[name + SCALE] = integers, scale
    return stored


def expand(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * stored[name + SCALE] if name + SCALE in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(SCALE)
    }
