"""`sift-hf push`: put a saved model or parser on the Hub, with its card and nothing else from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..hub.pushing import Repository, files_to_push
from ..inference.checkpoints import as_checkpoint
from ..modeling.checkpoint_damage import refuse_damaged
from ..modeling.checkpoint_swap import finish_swap
from ..modeling.errors import InputError
from ..options import option, parse_command, positional


@dataclass
class PushArguments:
    folder: Path = positional("A model's or a parser's folder, or a ready model.")
    repository: str = positional("Such as you/my-model.")
    private: bool | None = option(None, "Make a new repository private.")
    revision: str | None = option(None, "A branch, which is created if need be.")
    hub_token: str | None = option(None, "Default: the token of `hf auth login`.")


def main(argv: Sequence[str]) -> None:
    args = parse_command(PushArguments, argv, "sift-hf push", __doc__)
    args.folder = Path(as_checkpoint(str(args.folder)))
    finish_swap(args.folder)
    if not (args.folder / "config.json").is_file():
        raise InputError(f"{args.folder} holds no model: it has no config.json")
    refuse_damaged(args.folder)
    repository = Repository(args.repository, args.hub_token, args.private, args.revision)
    print(f"Pushed: {repository.push(files_to_push(args.folder))}")
