"""What the page and the API share: listening, and work that stops when nobody waits for it."""

import ipaddress
import logging
import signal
import socket
import traceback
from collections.abc import Iterable

import uvicorn
from fastapi import FastAPI

from ..modeling.errors import InputError

logger = logging.getLogger(__name__)

FAILURE = "It has failed on the server, whose log says where."


class AbandonedError(Exception):
    """Nobody waits for the result any more."""


def log_failure(error: Exception) -> None:
    """Without its message, which may quote a user's text."""
    logger.error("A job has raised %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


def listen(host: str, ports: Iterable[int]) -> socket.socket:
    """On the first port that is free."""
    for port in ports:
        try:
            return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            cause = error.strerror
    raise InputError(f"cannot listen on {host}, port {port}: {cause}")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def run_server(app: FastAPI, listener: socket.socket, grace_seconds: int) -> None:
    """Until a signal. The requests in hand then have `grace_seconds` to finish."""
    host, port, *_ = listener.getsockname()
    print(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # uvicorn raises it again, once it has handled it
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=grace_seconds)).run([listener])
