"""The jobs as JSON over HTTP. Whatever a request holds is text, and never a path."""

import json
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from .. import __version__
from ..inference.classifier import Classifier
from ..inference.loading import load_model
from ..inference.pair_scorer import PairScorer
from ..inference.ready import GROUNDED, READY_MODELS, SAME_MEANING, SAME_QUESTION
from ..modeling.batching import batched
from ..modeling.errors import InputError, excerpt
from ..preprocessing.documents.reading import as_document
from ..tasks.check.check import Check
from ..tasks.check.scoring import Scorer
from ..tasks.check.source import read_source
from ..tasks.diff.diff import diff
from ..tasks.duplicates.duplicates import NEIGHBOURS, THRESHOLD, Duplicates, Search, read_lists
from ..tasks.duplicates.search import run_in_memory
from .limits import Gate, Lane, Limits, Stop

_CLAIMS_AT_ONCE = 32
_MODEL_HELP = "A ready model, or one that the server was started with."


class CheckBody(BaseModel, extra="forbid"):
    source: str | dict[str, Any] | list[Any] = Field(description="A text, a record, or a list of such passages.")
    summary: str
    question: str | None = None
    model: str = Field(GROUNDED, description=_MODEL_HELP)


class DiffBody(BaseModel, extra="forbid"):
    old: str
    new: str
    model: str | None = Field(SAME_MEANING, description=f"{_MODEL_HELP} With null, the rules alone.")


class DuplicatesBody(BaseModel, extra="forbid"):
    texts: list[str]
    against: list[str] | None = None
    groups: bool = False
    best: bool = False
    threshold: float = THRESHOLD
    neighbours: int = Field(NEIGHBOURS, le=100)
    model: str = Field(SAME_QUESTION, description=_MODEL_HELP)


class PredictBody(BaseModel, extra="forbid"):
    texts: str | list[str]
    pairs: str | list[str] | None = None
    truncation: bool = False
    any_language: bool = False
    model: str | None = Field(None, description=f"{_MODEL_HELP} By default the first of those, or {SAME_MEANING}.")


class Jobs:
    """It has loaded the default models, and `own_models`, by the time it is made."""

    def __init__(self, own_models: Sequence[str], **loading_options: Any) -> None:
        self.names, self.classifier = [*own_models, *READY_MODELS], [*own_models, SAME_MEANING][0]
        self._load = cache(partial(load_model, **loading_options))
        self._scorer = cache(lambda name: PairScorer(self.model(name)))
        for name in (*own_models, GROUNDED, SAME_MEANING, SAME_QUESTION):
            self._load(name)
        Scorer(self._scorer(GROUNDED))  # and the encoder that finds evidence

    def model(self, name: str) -> Classifier:
        if name not in self.names:
            raise InputError(f"the model must be one of {', '.join(self.names)}, not {excerpt(name)}")
        return self._load(name)

    def check(self, body: CheckBody, stop: Stop) -> Any:
        result = Check(read_source(body.source), as_document(body.summary), body.question)
        scorer = Scorer(self._scorer(body.model))
        for batch in stop.unless_set(batched(result.verdicts, _CLAIMS_AT_ONCE)):
            scorer.score(batch)
        return result.as_dict()

    def diff(self, body: DiffBody, stop: Stop) -> Any:
        result = diff(body.old, body.new, model=None if body.model is None else self.model(body.model))
        result.progress = stop.unless_set
        return result.as_dict()

    def duplicates(self, body: DuplicatesBody, stop: Stop) -> Any:
        search = Search(body.against is not None, body.groups, body.best, body.threshold, body.neighbours)
        run = partial(run_in_memory, through=stop.unless_set)
        return Duplicates(*read_lists(body.texts, body.against), self._scorer(body.model), search, run).result

    def predict(self, body: PredictBody, stop: Stop) -> Any:
        model = self.model(body.model or self.classifier)
        predictions = model.predictions(body.texts, body.pairs, None, None, body.truncation, body.any_language)
        records = list(map(model.record, stop.unless_set(predictions)))
        return records[0] if isinstance(body.texts, str) else records


def _as_json(value: Any, status: int = 200, headers: Any = None) -> Response:
    """In ASCII, since a text may hold half of a surrogate pair, which UTF-8 cannot."""
    return Response(json.dumps(value), status, headers, "application/json")


def api_app(jobs: Jobs, token: str | None, limits: Limits) -> FastAPI:
    app = FastAPI(title="sift_hf", version=__version__, redoc_url=None)
    app.add_middleware(Gate, token=token, limits=limits)
    # `Gate` checks the token. This only tells the OpenAPI page of it.
    router = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])
    lanes = {name: Lane(limits) for name in ("check", "diff", "duplicates", "predict")}

    async def answer(name: str, body: BaseModel, request: Request) -> Response:
        return await lanes[name].run(request, lambda stop: _as_json(getattr(jobs, name)(body, stop)))

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return _as_json({"detail": error.detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def refuse_body(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:10])
        return _as_json({"detail": "; ".join(faults)}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    @router.post("/check")
    async def check(body: CheckBody, request: Request) -> Response:
        """Is each sentence of a summary or an answer supported? It answers as `sift-hf check --json` does."""
        return await answer("check", body, request)

    @router.post("/diff", name="diff")
    async def compare(body: DiffBody, request: Request) -> Response:
        """What changed in meaning? It answers as `sift-hf diff --json` does."""
        return await answer("diff", body, request)

    @router.post("/duplicates")
    async def duplicates(body: DuplicatesBody, request: Request) -> Response:
        """Which texts ask the same? It answers as `sift-hf duplicates --json` does."""
        return await answer("duplicates", body, request)

    @router.post("/predict")
    async def predict(body: PredictBody, request: Request) -> Response:
        """A classifier's answer for each text or pair, as `sift-hf predict --json` gives it."""
        return await answer("predict", body, request)

    app.include_router(router)
    return app
