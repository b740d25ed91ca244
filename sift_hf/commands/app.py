"""`sift-hf app`: compare documents and check answers in a browser, or with a model, try that on a text or two."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..options import UsageError, join_command, option, parse_command, positional
from ..preprocessing.extras import import_extra
from ..web.jobs_page import jobs_app
from ..web.page import serve
from ..web.server import listen, run_server
from ..web.space import write_space

_USUAL_PORTS = range(7860, 7960)


@dataclass
class AppArguments:
    model: str | None = positional(
        "A ready model, or a finetuned one's folder or Hub id. Default: diff and check.", nargs="?"
    )
    host: str = option("127.0.0.1", "The address to listen on. Default: 127.0.0.1, which only this machine reaches.")
    port: int | None = option(None, "Default: the first free one from 7860.")
    parser: list[str] | None = option(None, "As in training. Default: the model's parser.")
    device: str | None = option(None, "Default: an accelerator if there is one.")
    space: Path | None = option(None, "Serve nothing, and write a new folder that is ready to be a Space.")

    def __post_init__(self) -> None:
        if not self.model and (self.space or self.parser):
            raise UsageError("--space and --parser go with a model")
        if self.space and (self.parser or self.port or self.device or self.host != AppArguments.host):
            raise UsageError("--space takes no --host, --port, --parser or --device")
        if self.port is not None and not 0 < self.port < 2**16:
            raise UsageError("--port must be from 1 to 65535")


def parse_arguments(argv: Sequence[str]) -> AppArguments:
    return parse_command(AppArguments, argv, "sift-hf app", __doc__)


def main(argv: Sequence[str]) -> None:
    args = parse_arguments(argv)
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    if args.model is None:
        import_extra("python_multipart", "app", "sift-hf app")
        run_server(jobs_app(args.device), listen(args.host, [args.port] if args.port else _USUAL_PORTS), 1)
    elif args.space:
        write_space(args.model, args.space)
        upload = join_command(["hf", "upload", "YOU/NAME", str(args.space), "--repo-type", "space"])
        print(f"The Space is in {args.space}. To publish it: {upload}")
    else:
        serve(args.model, args.parser, args.device, server_name=args.host, server_port=args.port)
