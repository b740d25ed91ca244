"""The judge's head: two frozen encoders under a linear layer. The model adds a matcher's logits to its own."""

import copy
import zlib
from functools import lru_cache
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from .checkpoint_damage import naming_damage
from .config_options import PINNED_REVISIONS
from .configuration_sift import SiftConfigBase
from .encoder_backbone import load_quietly
from .errors import InputError, at, loading
from .judge_encoders import embed_sentences, judge_pairs, pool_nli_states, sentence_settings
from .judge_features import FeatureLayout, encoder_features, nli_labels
from .layers_heads import Head, HeadInputs
from .parser_carried import read_stored

_LONGEST_WINDOW = 512  # an encoder's time grows with its square, and NLI is learnt on far shorter texts


class Judge(Head):
    attribute = "judge"
    tokenizer_data: Tensor

    def __init__(self, config: SiftConfigBase) -> None:
        super().__init__()
        if config.judge_config is None:
            raise InputError("a judge needs its encoders: make it with from_pretrained, from an NLI encoder")
        settings = copy.deepcopy(config.judge_config)
        self.nli = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(**settings["nli"]))
        self.sentence = AutoModel.from_config(AutoConfig.for_model(**settings["sentence"]))
        if hasattr(self.sentence, "pooler"):
            self.sentence.pooler = None
        self.pooling = settings["pooling"]
        self.layout = FeatureLayout(self.nli.config.hidden_size, self.sentence.config.hidden_size, config.sentence_pair)
        self.out_proj = nn.Linear(self.layout.width, config.num_labels)
        # Among the weights, the sentence encoder's vocabulary survives every save. The processor has the other.
        self.register_buffer("tokenizer_data", torch.zeros(settings["tokenizer_bytes"], dtype=torch.uint8))

    @property
    def is_fitted(self) -> bool:
        return bool(self.out_proj.weight.any())

    @property
    def sentence_tokenizer(self) -> Any:
        return _unpack_tokenizer(self.tokenizer_data.cpu().numpy().tobytes())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for encoder in (self.nli, self.sentence):  # here, because `from_pretrained` unfreezes what it loads
            encoder.eval().requires_grad_(False)
        return self

    def encode(self, nli_tokens: Tensor, sentence_tokens: Tensor) -> Tensor:
        """[batch, feature], as `layout` names them."""
        judged = (judge_pairs if self.layout.has_pairs else pool_nli_states)(self.nli, nli_tokens.cpu().numpy())
        embedded = embed_sentences(self.sentence, sentence_tokens.cpu().numpy(), self.pooling)
        return torch.from_numpy(encoder_features(judged, embedded)).to(nli_tokens.device)

    def forward(self, features: HeadInputs) -> Tensor:
        return self.out_proj(features.judge_features.to(self.out_proj.weight.dtype))


def load_judge_encoders(nli_name: str, config: SiftConfigBase, hub_options: dict[str, Any]) -> dict[str, Tensor]:
    """The pretrained weights of a new judge, as the model names them. Also fills in `config.judge_config`."""
    with at(nli_name):
        nli_labels(AutoConfig.from_pretrained(nli_name, **hub_options).id2label)
    nli = _load_encoder(AutoModelForSequenceClassification, nli_name, hub_options)
    name, elsewhere = config.sentence_encoder, _for_sentence_encoder(config, hub_options)
    pooling, window = sentence_settings(name, **elsewhere)
    sentence, packed = _load_encoder(AutoModel, name, elsewhere), _packed_tokenizer(name, elsewhere)
    config.judge_config = {
        "nli": {**nli.config.to_dict(), "_name_or_path": ""},
        "sentence": {**sentence.config.to_dict(), "_name_or_path": ""},
        "pooling": pooling,
        "nli_window": _window(nli, nli_name, hub_options),
        "sentence_window": min(window or _LONGEST_WINDOW, _window(sentence, name, elsewhere)),
        "tokenizer_bytes": len(packed),
    }
    weights = nli.state_dict(prefix="judge.nli.") | sentence.state_dict(prefix="judge.sentence.")
    return weights | {"judge.tokenizer_data": torch.frombuffer(bytearray(packed), dtype=torch.uint8)}


def load_sentence_tokenizer(config: SiftConfigBase, hub_options: dict[str, Any]) -> Any:
    """For a processor that has no model at hand: from the checkpoint, without its other weights."""
    name = config.name_or_path
    stored = read_stored(name, "judge.tokenizer_", None, hub_options) if config.is_finetuned and name else {}
    if stored:
        return _unpack_tokenizer(stored["data"].numpy().tobytes())
    return _unpack_tokenizer(_packed_tokenizer(config.sentence_encoder, _for_sentence_encoder(config, hub_options)))


def _for_sentence_encoder(config: SiftConfigBase, hub_options: dict[str, Any]) -> dict[str, Any]:
    """The caller's revision and subfolder are those of another repository."""
    options = {key: value for key, value in hub_options.items() if key != "subfolder"}
    return options | {"revision": PINNED_REVISIONS.get(config.sentence_encoder)}


def _load_encoder(auto_class: Any, name: str, hub_options: dict[str, Any]) -> Any:
    options = {"trust_remote_code": False, **hub_options}
    with loading(f"the encoder {name}"), naming_damage(name, **hub_options):
        encoder, left_random = load_quietly(auto_class, name, dtype=torch.float32, **options)
    if lacking := sorted(key for key in left_random if not (auto_class is AutoModel and key.startswith("pooler."))):
        raise InputError(f"{name} has no weights for {lacking[0]}, which would stay random")
    return encoder


def _window(encoder: PreTrainedModel, name: str, hub_options: dict[str, Any]) -> int:
    positions = getattr(encoder.config, "max_position_embeddings", _LONGEST_WINDOW)
    with naming_damage(name, **hub_options):
        stated = get_tokenizer_config(name, **hub_options).get("model_max_length") or positions + 1
    # A tokenizer that has no limit may state a huge one, and RoBERTa reserves two of its positions.
    return min(stated if stated <= positions else positions - 2, _LONGEST_WINDOW)


def _packed_tokenizer(name: str, hub_options: dict[str, Any]) -> bytes:
    with loading(f"the sentence encoder {name}"), naming_damage(name, **hub_options):
        backend = AutoTokenizer.from_pretrained(name, **{"trust_remote_code": False, **hub_options}).backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    return zlib.compress(backend.to_str().encode())


@lru_cache(maxsize=4)
def _unpack_tokenizer(packed: bytes) -> Any:
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(zlib.decompress(packed).decode()))
