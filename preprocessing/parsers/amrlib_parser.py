"""An amrlib sentence-to-graph model as a parser."""

import logging
import shutil
import tarfile
import zlib
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self
from urllib.request import urlopen

from filelock import FileLock
from huggingface_hub import cached_assets_path, constants, try_to_load_from_cache
from tqdm.auto import tqdm
from transformers import PreTrainedConfig

from ...modeling.checkpoint_names import hub_id
from ...modeling.errors import InputError, first_line, loading
from ...modeling.graph import Graph, empty_graph
from ...modeling.parser_words import split_sentences
from ..anchors import collapsed, join_graphs
from ..cache import content_hash
from ..extras import import_extra
from ..formats.amr import decode_amr
from ..formats.amr_alignment import align_amr
from ..output import written_whole

logger = logging.getLogger(__name__)


MODEL = "model_parse_xfm_bart_base-v0_1_0"
URL = f"https://github.com/bjascob/amrlib-models/releases/download/parse_xfm_bart_base-v0_1_0/{MODEL}.tar.gz"
TOKENIZER = "facebook/bart-base"
META_FILE = "amrlib_meta.json"
_TIMEOUT_SECONDS = 60


class AmrlibParser:
    formalism = "amr"
    batch_size = 32  # texts between two writes to the cache: what an interruption can lose

    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, the current one if it is a model's, or else amrlib's released model."""
        import_extra("amrlib", "amr", "Parsing AMR")
        if folder is None:
            folder = Path() if Path(META_FILE).is_file() else released_model()
        if not (folder / META_FILE).is_file():
            raise InputError(f"{folder} is not an amrlib model: it has no {META_FILE} (see docs/graphs.md)")
        self._folder = folder
        self._options: dict[str, str] = {}
        self._model: Any = None
        self.fingerprint = f"amrlib1-{content_hash([folder])}"
        self.sentences = self.failures = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": None}

    def to(self, device: Any) -> Self:
        self._options, self._model = {"device": str(device)}, None
        return self

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        """A sentence whose parse fails adds no nodes, and is counted in `failures`."""
        spans = [[(words[0][0], words[-1][1]) for words in split_sentences(text)] for text in texts]
        sentences = [text[start:end] for text, found in zip(texts, spans, strict=True) for start, end in found]
        graphs = [
            _read(sentence, notation) for sentence, notation in zip(sentences, self._parse(sentences), strict=True)
        ]
        failures = sum(not graph["starts"] for graph in graphs)
        self.sentences, self.failures = self.sentences + len(graphs), self.failures + failures
        if failures:
            logger.warning("The AMR parse has failed for %d of %d sentences so far.", self.failures, self.sentences)
        remaining = iter(graphs)
        return [join_graphs([(start, next(remaining)) for start, _ in found], "amr") for found in spans]

    def _parse(self, sentences: list[str]) -> list[str | None]:
        if not sentences:
            return []
        if self._model is None:  # loaded late: a run that the cache serves needs no model
            self._model = self._load()
        # A line break or "::" in amrlib's metadata would break the graph.
        return self._model.parse_sents([collapsed(sentence) for sentence in sentences], add_metadata=False)

    def _load(self) -> Any:
        with loading(f"the amrlib model {self._folder}"):
            config, _ = PreTrainedConfig.get_config_dict(self._folder)
            task = (config.get("task_specific_params") or {}).get("parse_amr", {})
            tokenizer = task.get("tok_name_or_path") or task.get("model_name_or_path")
            try:
                return import_extra("amrlib", "amr", "Parsing AMR").load_stog_model(str(self._folder), **self._options)
            except OSError as error:
                if hub_id(tokenizer) and not isinstance(try_to_load_from_cache(tokenizer, "config.json"), str):
                    raise InputError(f"{first_line(error)} {tokenizer_by_hand(tokenizer)}") from error
                raise


def _read(sentence: str, notation: str | None) -> Graph:
    try:
        amr = decode_amr(notation or "()")
    except InputError:
        return empty_graph("amr")
    graph = align_amr(sentence, amr.graph())
    # amrlib turns stray output into one node; a real one-node graph, such as "Hello", has its word.
    return empty_graph("amr") if len(graph["starts"]) == 1 and graph["starts"] == graph["ends"] else graph


def released_model() -> Path:
    """Its folder, which is there whole or not at all."""
    folder = cached_assets_path("sift_hf", "amrlib", "models", assets_dir=constants.HF_ASSETS_CACHE) / MODEL
    if (folder / META_FILE).is_file():
        return folder
    if constants.HF_HUB_OFFLINE:
        raise InputError(f"amrlib's model is not in the cache, and HF_HUB_OFFLINE is set. {_by_hand(folder)}")
    with FileLock(folder.with_name(f"{MODEL}.lock")):
        if not (folder / META_FILE).is_file():  # another process may have fetched it meanwhile
            try:
                _fetch(folder)
            except (OSError, HTTPException, EOFError, tarfile.TarError, zlib.error) as error:
                raise InputError(f"cannot download amrlib's model ({first_line(error)}). {_by_hand(folder)}") from error
    return folder


def _fetch(folder: Path) -> None:
    for left_by_a_kill in folder.parent.glob("_partial-*"):
        shutil.rmtree(left_by_a_kill)
    with written_whole(folder) as unpacked:
        archive = unpacked.with_name("download.tar.gz")
        with (
            urlopen(URL, timeout=_TIMEOUT_SECONDS) as response,
            tqdm.wrapattr(response, "read", response.length, desc="Downloading amrlib's model") as counted,
            archive.open("wb") as file,
        ):
            shutil.copyfileobj(counted, file)
        _unpack(archive, unpacked)
        if not (unpacked / META_FILE).is_file():
            raise tarfile.ReadError(f"the archive has no {MODEL}/{META_FILE}")


def _unpack(archive: Path, folder: Path) -> None:
    """Only the bytes of plain files inside the folder: no links, owners or modes."""
    with tarfile.open(archive, "r:gz") as members:
        for member in members:
            target = (folder.parent / member.name).resolve()
            if member.isfile() and target.is_relative_to(folder.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(members.extractfile(member), file)  # type: ignore[arg-type]


def _by_hand(folder: Path) -> str:
    return f"Fetch {URL} and unpack it in {folder.parent}. {tokenizer_by_hand(TOKENIZER)}"


def tokenizer_by_hand(name: str) -> str:
    return (
        f"amrlib loads the tokenizer {name} by itself: where the Hub can be reached, run `hf download {name} "
        f"--include '*.json' --include '*.txt' --cache-dir hub`, and copy what hub/ holds into {constants.HF_HUB_CACHE}"
    )
