"""The parser that a run begins with: new over an encoder, or one that is trained already."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from transformers import AutoConfig

from ..modeling.errors import InputError, excerpt, loading
from ..modeling.hub_damage import naming_damage
from ..modeling.modeling_parser import BiaffineParser
from ..parsers.loading import load_parser


def new_parser(
    kind: type[BiaffineParser], encoder: str, relations: Sequence[str], formalism: str, structure: str, **options: Any
) -> BiaffineParser:
    """`options` are `BiaffineParserConfig` fields."""
    with loading(f"the encoder {encoder}"), naming_damage(encoder):
        # Attention dropout takes much of a CPU's time.
        has_dropout = hasattr(AutoConfig.from_pretrained(encoder), "attention_probs_dropout_prob")
        encoder_options = {"attention_probs_dropout_prob": 0.0} if has_dropout else {}
        parser = kind.from_encoder(
            encoder, encoder_options, relations=relations, formalism=formalism, structure=structure, **options
        )
    return ready_to_train(parser)


def ready_to_train(parser: BiaffineParser) -> BiaffineParser:
    if not torch.accelerator.is_available():
        parser.set_attn_implementation("eager")  # on short sentences, its backward pass is several times faster
    return parser


def load_trained(flag: str, name: str, token: str | None) -> BiaffineParser:
    # Other sources would first download a model, or read whole files.
    if name.partition(":")[0] not in ("amrlib", "spacy"):
        parser = load_parser(name, token=token)
        if isinstance(parser, BiaffineParser):
            return parser
    raise InputError(f"{flag} takes dm or a parser from `sift-hf train-parser`, not {name}")


def check_kind(flag: str, parser: BiaffineParser, formalism: str, structure: str) -> None:
    config = parser.config
    if (config.formalism, config.structure) != (formalism, structure):
        raise InputError(
            f"{flag} gives {config.formalism} {config.structure}s, and this run trains on {formalism} {structure}s"
        )


def check_relations(parser: BiaffineParser, relations: Collection[str]) -> None:
    if missing := sorted(set(relations) - set(parser.config.relations)):
        raise InputError(
            f"--start_from cannot learn new relations, and lacks {excerpt(missing, 200)}; without it, a new parser can"
        )
