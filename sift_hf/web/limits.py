"""The API's guards: who may ask, how much, how many may wait, and for how long."""

import asyncio
import hmac
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..modeling.errors import InputError
from .server import FAILURE, AbandonedError, log_failure

_WORKERS = 2  # in each lane, so that one long request holds up no other
_POLL_SECONDS = 0.25

Item = TypeVar("Item")


class Limits(NamedTuple):
    max_bytes: int  # of a body
    max_waiting: int  # requests in hand for one path
    seconds: float  # for sending a body, and again for its answer


class Gate:
    """Middleware. It refuses a POST before its body is read."""

    def __init__(self, app: ASGIApp, token: str | None, limits: Limits) -> None:
        self.app, self.token, self.limits = app, token, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            await self.app(scope, receive, send)
            return
        headers, received = Headers(scope=scope), 0
        deadline = asyncio.get_running_loop().time() + self.limits.seconds
        too_large = HTTPException(413, f"The body is over the limit of {self.limits.max_bytes:,} bytes.")

        async def counted() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout_at(None if scope.get("has_body") else deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The body did not arrive in time.") from None
            received, scope["has_body"] = received + len(message.get("body", b"")), not message.get("more_body")
            if received > self.limits.max_bytes:
                raise too_large
            return message

        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())):
            refusal = JSONResponse({"detail": "The bearer token is missing or wrong."}, 401)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            await refusal(scope, receive, send)
        elif int(headers.get("content-length", 0)) > self.limits.max_bytes:
            await JSONResponse({"detail": too_large.detail}, 413)(scope, receive, send)
        else:
            await self.app(scope, counted, send)


class Stop(threading.Event):
    """Set once nobody waits for a job, which then stops at its next item."""

    def unless_set(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if self.is_set():
                raise AbandonedError
            yield item


class Lane:
    """One path's threads and queue, so that no kind of job starves another."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.workers = limits, ThreadPoolExecutor(_WORKERS)
        self.in_hand: list[Future[Any]] = []

    async def run(self, request: Request, job: Callable[[Stop], Item]) -> Item:
        self.in_hand = [future for future in self.in_hand if not future.done()]
        if len(self.in_hand) >= self.limits.max_waiting:
            raise HTTPException(503, "The queue is full. Try again in a moment.", {"Retry-After": "1"})
        stop = Stop()
        self.in_hand.append(future := self.workers.submit(job, stop))
        answer = asyncio.wrap_future(future)
        deadline = time.monotonic() + self.limits.seconds
        try:
            while not (answer.done() or time.monotonic() > deadline or await request.is_disconnected()):
                await asyncio.wait([answer], timeout=_POLL_SECONDS)
        finally:
            stop.set()
        if answer.cancel():
            raise HTTPException(503, f"There is no answer after {self.limits.seconds:g} seconds, which is the limit.")
        try:
            return answer.result()
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        except Exception as error:
            log_failure(error)
            raise HTTPException(500, FAILURE) from None
