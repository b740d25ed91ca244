"""The page for `diff` and `check`. The server keeps nothing: a job lives as long as the request that asked for it."""

import asyncio
import base64
import json
import shutil
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, Response, StreamingResponse

from ..inference.pair_scorer import load_scorer
from ..inference.ready import GROUNDED
from ..modeling.batching import batched
from ..modeling.errors import InputError, visible
from ..preprocessing.documents.document import Document
from ..preprocessing.documents.reading import as_document, read_document
from ..tasks.check.check import Check
from ..tasks.check.scoring import Scorer
from ..tasks.check.source import read_source
from ..tasks.diff.diff import diff
from .server import FAILURE, AbandonedError, log_failure

_MAX_BYTES, _MAX_JOBS = 200_000_000, 4
_BEAT_SECONDS, _BATCH = 0.2, 16

Item = TypeVar("Item")
Event = dict[str, str]
Inputs = Mapping[str, str | Document]


class _Job:
    """Runs in a thread of its own, so that a long one keeps nobody waiting."""

    def __init__(self, device: str | None) -> None:
        self.device, self.status = device, "Reading"
        self.events: SimpleQueue[Event] = SimpleQueue()
        self.is_abandoned = False

    def counted(self, items: Sequence[Item]) -> Iterator[Item]:
        for done, item in enumerate(items):
            self.report(f"Judging sentence {done + 1:,} of {len(items):,}")
            yield item

    def report(self, status: str) -> None:
        if self.is_abandoned:
            raise AbandonedError
        self.status = status

    def diff(self, given: Inputs) -> None:
        old, new = (as_document(_one_of(given, name)) for name in ("Old version", "New version"))
        result = diff(old, new, device=self.device)
        result.progress = self.counted
        self.events.put({"page": result.html})
        self.report("Making the redline")
        self.events.put({"redline": base64.b64encode(result.redline).decode()})

    def check(self, given: Inputs) -> None:
        question = str(given.get("Question", "")).strip() or None
        result = Check(read_source(_one_of(given, "Source")), as_document(_one_of(given, "Answer")), question)
        scorer = Scorer(load_scorer(GROUNDED, self.device))
        for batch in batched(self.counted(result.verdicts), _BATCH):
            scorer.score(batch)
        self.events.put({"page": result.html})

    def run(self, work: Callable[["_Job", Inputs], None], form: Mapping[str, Any]) -> None:
        try:
            work(self, {name: value if isinstance(value, str) else _read(value) for name, value in form.items()})
        except AbandonedError:
            pass
        except InputError as error:
            self.events.put({"error": visible(str(error))})
        except Exception as error:
            log_failure(error)
            self.events.put({"error": FAILURE})


def _read(upload: Any) -> Document:
    """The file is on disk only while it is read."""
    with TemporaryDirectory(prefix="sift_hf-upload-") as folder:
        path = Path(folder, Path(upload.filename).name[-200:].strip(".") or "upload")
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        try:
            return read_document(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from error


def _one_of(given: Inputs, name: str) -> str | Document:
    value = given.get(name, "")
    if isinstance(value, str) and not value.strip():
        raise InputError(f"{name}: give a text or a file.")
    return value


async def _follow(job: _Job, thread: threading.Thread) -> AsyncIterator[str]:
    """JSON Lines. A browser that has stopped, reloaded or gone ends this, and so the job."""
    try:
        while (is_running := thread.is_alive()) or not job.events.empty():
            yield json.dumps({"status": job.status} if job.events.empty() else job.events.get()) + "\n"
            await asyncio.sleep(_BEAT_SECONDS * is_running)
    finally:
        job.is_abandoned = True


def jobs_app(device: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    running: list[threading.Thread] = []

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(Path(__file__).with_name("jobs.html").read_text(encoding="utf-8"))

    @app.post("/{name}")
    async def start(name: str, request: Request) -> Response:
        # Another site's page cannot send a header of its own here.
        if name not in ("diff", "check") or "x-sift-hf" not in request.headers:
            return Response(status_code=404)
        if int(request.headers.get("content-length", _MAX_BYTES + 1)) > _MAX_BYTES:
            return Response(f"The files are over the limit of {_MAX_BYTES // 10**6} MB.", 413)
        form = await request.form(max_files=2, max_fields=3, max_part_size=_MAX_BYTES)
        running[:] = [thread for thread in running if thread.is_alive()]
        if len(running) >= _MAX_JOBS:
            return Response(f"The server is busy with {_MAX_JOBS} jobs. Try again in a moment.", 503)
        job = _Job(device)
        running.append(thread := threading.Thread(target=job.run, args=(getattr(_Job, name), form), daemon=True))
        thread.start()
        return StreamingResponse(_follow(job, thread), media_type="application/jsonl")

    return app
