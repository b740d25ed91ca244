"""`sift-hf serve`: answer check, diff, duplicates and predict as JSON over HTTP. /docs describes the bodies."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass

from ..modeling.prediction import PRECISION_HELP, PRECISIONS
from ..options import UsageError, option, parse_command
from ..web.api import Jobs, api_app
from ..web.limits import Limits
from ..web.server import is_loopback, listen, run_server

TOKEN_VARIABLE = "SIFT_HF_TOKEN"


@dataclass
class ServeArguments:
    host: str = option("127.0.0.1", f"Default: 127.0.0.1. Beyond loopback it needs a token in {TOKEN_VARIABLE}.")
    port: int = option(8000, "Default: 8000. With 0 it takes a free one.")
    model: list[str] | None = option(None, "Models of your own, which a request may then name.")
    max_megabytes: float = option(2.0, "Of a body. Default: 2.")
    max_waiting: int = option(64, "Requests in hand for each path. Default: 64.")
    timeout: float = option(120.0, "Seconds for an answer, with its wait. Default: 120.")
    precision: str | None = option(None, f"{PRECISION_HELP} Default: float32.", choices=PRECISIONS)
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and not os.environ.get(TOKEN_VARIABLE):
            raise UsageError(f"other machines may reach --host {self.host}, so set a bearer token in {TOKEN_VARIABLE}")
        if not 0 <= self.port < 2**16:
            raise UsageError("--port must be from 0 to 65535")
        for name in ("max_megabytes", "max_waiting", "timeout"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"--{name} must be above 0")


def parse_arguments(argv: Sequence[str]) -> ServeArguments:
    return parse_command(ServeArguments, argv, "sift-hf serve", __doc__)


def main(argv: Sequence[str]) -> None:
    args = parse_arguments(argv)
    listener = listen(args.host, [args.port])
    jobs = Jobs(args.model or [], device=args.device, precision=args.precision)
    limits = Limits(int(args.max_megabytes * 10**6), args.max_waiting, args.timeout)
    run_server(api_app(jobs, os.environ.get(TOKEN_VARIABLE), limits), listener, math.ceil(2 * args.timeout))
