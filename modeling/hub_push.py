"""Push to the Hub, with a card and with errors that say what to do."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, ModelCard, get_token

from .errors import first_line

_DOWNLOAD_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


def hub_options_in(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `from_pretrained`'s arguments that say where the files are."""
    return {key: kwargs[key] for key in _DOWNLOAD_OPTIONS if key in kwargs}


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


def ensure_branch(api: HfApi, repo_id: str, revision: str | None) -> None:
    """The Hub takes no commit to a branch that does not exist."""
    if revision is not None and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)


class PushWithCard:
    """Gives a model's `push_to_hub` a real card in place of the empty template. A repository's own card is kept."""

    save_pretrained: Any

    def card(self, repo_id: str) -> ModelCard:
        raise NotImplementedError

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        max_shard_size: int | str | None = "50GB",
        tags: list[str] | None = None,
        **commit_options: Any,
    ) -> str:
        """Takes the arguments of transformers' `push_to_hub`."""
        require_token(token)
        api, revision = HfApi(token=token), commit_options.get("revision")
        with hub_errors(repo_id):
            repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
            ensure_branch(api, repo_id, revision)
            has_card = api.file_exists(repo_id, "README.md", revision=revision)
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            if not has_card:
                card = self.card(repo_id)
                card.data["tags"] = [*card.data["tags"], *(tags or [])]
                card.save(Path(folder, "README.md"))
            with hub_errors(repo_id):
                return api.upload_folder(repo_id=repo_id, folder_path=folder, **commit_options)
