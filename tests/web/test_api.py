"""`sift-hf serve`."""

import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from support import serving, write

from sift_hf.commands import main
from sift_hf.web.api import Jobs, api_app
from sift_hf.web.limits import Limits

LIMITS = Limits(max_bytes=1000, max_waiting=3, seconds=30)
OLD, NEW = "Pay within 30 days.", "Pay within 60 days."
DIFF, CHECK = {"old": OLD, "new": NEW}, {"source": OLD, "summary": NEW}
TEXTS = ["How do I reset my password?", "Is it raining?", "forgot my password"]


@pytest.fixture(scope="module")
def jobs():
    return Jobs([], device="cpu")


@pytest.fixture
def client(jobs):
    with TestClient(api_app(jobs, None, LIMITS)) as client:
        yield client


class SlowJobs:
    """Its `diff` goes on until it is released or stopped."""

    def __init__(self):
        self.started, self.released, self.ended = threading.Semaphore(0), threading.Event(), threading.Event()

    def diff(self, body, stop):
        self.started.release()
        try:
            for _ in stop.unless_set(iter(lambda: self.released.wait(0.01), True)):
                pass
        finally:
            self.ended.set()

    def check(self, body, stop):
        return "checked"

    def predict(self, body, stop):
        raise RuntimeError(body.texts)


def test_each_answer_is_what_the_command_prints(client, tmp_path, capsys):
    texts = str(write(tmp_path / "texts.txt", "\n".join(TEXTS)))
    for path, body, arguments in [
        ("diff", DIFF, [OLD, NEW]),
        ("check", CHECK | {"question": "When?"}, [OLD, NEW, "--question", "When?"]),
        ("duplicates", {"texts": TEXTS, "groups": True}, [texts, "--groups"]),
        ("predict", {"texts": OLD, "pairs": NEW, "model": "same-question"}, ["same-question", OLD, NEW]),
    ]:
        main([path, *arguments, "--json"])
        assert client.post(f"/{path}", json=body).json() == json.loads(capsys.readouterr().out)
    assert client.get("/health").json()["status"] == "ok" and "swagger" in client.get("/docs").text
    assert client.get("/openapi.json").json()["paths"].keys() >= {"/check", "/diff", "/duplicates", "/predict"}


def test_a_text_is_never_a_path(client, tmp_path):
    path = str(write(tmp_path / "secret.txt", "The code is 1234."))
    for route, body in [("diff", {"old": path, "new": path}), ("check", {"source": [path], "summary": "It is here."})]:
        answer = client.post(f"/{route}", json=body)
        assert answer.status_code == 200 and "The code" not in answer.text
    assert "must be one of" in client.post("/diff", json=DIFF | {"model": str(tmp_path)}).json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("check", json.dumps({"source": OLD}), 422, "summary: Field required"),
        ("check", json.dumps(CHECK | {"summary": "..."}), 422, "the summary is missing"),
        ("check", json.dumps(CHECK | {"source": [None, 3]}), 422, ""),
        ("diff", json.dumps(DIFF | {"parser": "/etc"}), 422, "parser: Extra inputs"),
        ("diff", '{"old": NaN, "new": "\\ud800"', 422, "JSON"),
        ("duplicates", json.dumps({"texts": TEXTS, "best": True}), 422, "needs against"),
        ("predict", json.dumps({"texts": [OLD]}), 422, "two texts"),
        ("diff", json.dumps(DIFF | {"old": "x" * 1000}), 413, "1,000 bytes"),
        ("diff", iter([b" " * 600] * 2), 413, "1,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_bad_requests_are_told_why(client, path, body, status, message):
    answer = client.post(f"/{path}", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == status and message in answer.json()["detail"]


def test_a_token_guards_the_jobs_and_another_address_needs_one(monkeypatch, capsys):
    client = TestClient(api_app(SlowJobs(), "sesame", LIMITS))
    statuses = [
        client.post("/check", json=CHECK, headers={"authorization": given}).status_code
        for given in ("", "Bearer other", "sesame", "Bearer sesame")
    ]
    assert statuses == [401, 401, 401, 200] and client.get("/health").status_code == 200
    monkeypatch.delenv("SIFT_HF_TOKEN", raising=False)
    for host in ("0.0.0.0", "", "::"):
        with pytest.raises(SystemExit):
            main(["serve", "--host", host])
        assert "SIFT_HF_TOKEN" in capsys.readouterr().err


def test_long_diffs_fill_only_their_own_queue():
    jobs = SlowJobs()
    with TestClient(api_app(jobs, None, LIMITS._replace(max_waiting=2))) as client, ThreadPoolExecutor() as pool:
        waiting = [pool.submit(client.post, "/diff", json=DIFF) for _ in range(2)]
        assert jobs.started.acquire(timeout=20) and jobs.started.acquire(timeout=20)
        refused, checked = client.post("/diff", json=DIFF), client.post("/check", json=CHECK)
        jobs.released.set()
        assert (refused.status_code, refused.headers["retry-after"], checked.json()) == (503, "1", "checked")
        assert [one.result().status_code for one in waiting] == [200, 200]


def test_a_job_past_its_time_is_stopped_and_a_failure_logs_no_text(caplog):
    jobs = SlowJobs()
    with TestClient(api_app(jobs, None, LIMITS._replace(seconds=0.3))) as client:
        assert client.post("/diff", json=DIFF).status_code == 503 and jobs.ended.wait(20)
    with TestClient(api_app(jobs, None, LIMITS)) as client:
        failed = client.post("/predict", json={"texts": OLD})
    assert failed.status_code == 500 and "RuntimeError" in caplog.text and OLD not in caplog.text + failed.text


@pytest.mark.slow
def test_sigterm_finishes_the_request_in_hand_and_nothing_is_logged():
    body = {side: " ".join(f"Box {at} has {at + shift} pears." for at in range(60)) for shift, side in enumerate(DIFF)}
    with serving(stderr=subprocess.PIPE) as server, ThreadPoolExecutor() as pool:
        assert httpx.get(f"{server.url}/health", timeout=60).is_success
        answer = pool.submit(httpx.post, f"{server.url}/diff", json=body, timeout=120)
        time.sleep(1)
        server.terminate()
        assert len(answer.result().json()["passages"]) >= 60
        assert server.wait(60) == 0 and "pears" not in server.stderr.read() + server.stdout.read()
