"""A ready model as an ordinary checkpoint, for whatever needs PyTorch: a GPU, training, saving and pushing."""

import inspect
import shutil
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from transformers import PreTrainedTokenizerFast

from ..jobs.console import without_weight_bars
from ..modeling.checkpoint_files import CARD
from ..modeling.match_evidence import judge_evidence
from ..modeling.modeling_sift import SemanticGraphForSequenceClassification
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.loading import load_parser
from ..preprocessing.cache import content_hash, writable_cache_folder
from ..preprocessing.output import written_whole
from .encoders import NLI, SENTENCE, fetch
from .heads import FAMILIES, FOLDER, PARSER, ReadyHead, is_ready
from .parts import config_fields


def as_checkpoint(name: str, **hub_options: Any) -> str:
    """A ready model's folder in the cache, which is written on first use. Any other name comes back as it is."""
    if not is_ready(name):
        return name
    sources = [
        *sorted(FOLDER.glob(f"{name}.*")),
        FOLDER / "encoders.py",
        *sorted(Path(inspect.getfile(SemanticGraphProcessor)).parent.glob("*.py")),
    ]
    folder = writable_cache_folder() / "ready" / content_hash(sources) / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "config.json").exists():
            options = {key: hub_options.get(key) for key in ("token", "cache_dir")}
            with written_whole(folder) as new, without_weight_bars(), torch.random.fork_rng(devices=[]):
                _write(name, new, fetch(NLI, **options), fetch(SENTENCE, **options))
    return str(folder)


def _write(name: str, folder: Path, nli: Path, sentence: Path) -> None:
    head, parser = ReadyHead.load(name), load_parser(PARSER)
    fields = config_fields(head) | {"label2id": {label: index for index, label in enumerate(head.labels)}}
    model = SemanticGraphForSequenceClassification.from_pretrained(
        str(nli), **fields, sentence_encoder=str(sentence), relations=parser.config.relations
    )
    tensors = head.tensors(model.judge.layout, judge_evidence(FAMILIES))
    model.load_state_dict({key: torch.from_numpy(array) for key, array in tensors.items()}, strict=False)
    model.set_parser(parser)
    model.config.update({"base_model": NLI.name, "sentence_encoder": SENTENCE.name})
    model.config.judge_config["sentence_window"] = SENTENCE.window
    model.save_pretrained(folder)
    # As published. DeBERTa's own class would put another normaliser in it.
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(nli / "tokenizer.json"), pad_token="[PAD]")
    SemanticGraphProcessor.from_config(model.config, tokenizer).save_pretrained(folder)
    shutil.copyfile(FOLDER / f"{name}.md", folder / CARD)
