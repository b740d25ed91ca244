"""The one way to the Hub: listed files only, with a card, and with errors that say what to do."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token

from ..modeling.checkpoint_files import (
    CARD,
    INT8_FOLDER,
    card_file,
    is_our_card,
    model_files,
    run_results,
    weights_among,
)
from ..modeling.errors import first_line
from ..modeling.modeling_sift import SemanticGraphForSequenceClassification
from .cards import default_card


class HubError(OSError):
    """The Hub refused a request or could not be reached."""


def require_token(token: str | bool | None) -> None:
    if not isinstance(token, str) and get_token() is None:
        raise HubError("pushing needs a Hugging Face token: run `hf auth login`, or set HF_TOKEN")


@contextmanager
def hub_errors(repo_id: str, note: str = "") -> Iterator[None]:
    """Around calls to the Hub alone, whose clients raise many kinds of exception."""
    try:
        yield
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = getattr(error, "server_message", None) or first_line(error)
        if status in (401, 403):
            cause = f"the Hub refused the token (HTTP {status}); it needs write access to that name"
        raise HubError(f"could not push to {repo_id}: {cause.rstrip('.')}. {note}".strip()) from error


class Repository:
    """Making one creates it on the Hub, so a refused token is known before any work is done."""

    def __init__(
        self,
        name: str,
        token: str | bool | None = None,
        private: bool | None = None,
        revision: str | None = None,
        kind: str = "model",
    ) -> None:
        require_token(token)
        self._api = HfApi(token=token)
        self._place: dict[str, Any] = {"repo_type": kind, "revision": revision}
        with hub_errors(name):
            self.name = self._api.create_repo(name, private=private, repo_type=kind, exist_ok=True).repo_id
            if revision is not None and not revision.startswith("refs/pr"):
                self._api.create_branch(self.name, branch=revision, repo_type=kind, exist_ok=True)

    def list_files(self, note: str = "") -> set[str]:
        with hub_errors(self.name, note):
            return set(self._api.list_repo_files(self.name, **self._place))

    def push(self, files: Mapping[str, Path | bytes], note: str = "", **commit_options: Any) -> str:
        """In one commit, which also removes the weights of a model that these files replace."""
        stale = set()
        if "config.json" in files:
            present = self.list_files(note)
            stale = weights_among(present) | {name for name in present if name.startswith(f"{INT8_FOLDER}/")}
        with hub_errors(self.name, note):
            operations: list[Any] = [CommitOperationDelete(name) for name in sorted(stale - files.keys())]
            operations += [CommitOperationAdd(name, content) for name, content in files.items()]
            options = {"commit_message": "Upload with sift_hf", **self._place}
            options |= {name: value for name, value in commit_options.items() if value is not None}
            return self._api.create_commit(self.name, operations, **options)


def files_to_push(folder: Path) -> dict[str, Path | bytes]:
    """A saved model's own files, its card and a parser's int8 copy, by their names in a repository."""
    files: dict[str, Path | bytes] = {name: folder / name for name in model_files(folder)}
    if is_our_card(card_file(folder)):
        files[CARD] = card_file(folder)
    if INT8_FOLDER in run_results(folder) and (copy := folder / INT8_FOLDER).is_dir():
        files |= {f"{INT8_FOLDER}/{name}": copy / name for name in model_files(copy)}
    return files


def push_model(
    model: SemanticGraphForSequenceClassification,
    repo_id: str,
    *,
    private: bool | None = None,
    token: bool | str | None = None,
    max_shard_size: int | str | None = "50GB",
    tags: list[str] | None = None,
    **commit_options: Any,
) -> str:
    """transformers' `push_to_hub`, with a real card in place of the empty one. A repository's own card is kept."""
    repository = Repository(repo_id, token, private, commit_options.get("revision"))
    with TemporaryDirectory() as folder:
        model.save_pretrained(folder, max_shard_size=max_shard_size)
        files: dict[str, Path | bytes] = {path.name: path for path in Path(folder).iterdir()}
        if CARD not in repository.list_files():
            card = default_card(model.config, repository.name)
            card.data["tags"] = [*card.data["tags"], *(tags or [])]
            files[CARD] = str(card).encode()
        return repository.push(files, **commit_options)
