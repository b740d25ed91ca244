"""A bounded load test of `sift-hf serve` on loopback: throughput, latency, equal answers, and memory over time.

python -m benchmarks.serving [--requests 10000]

Each client sends one-sentence requests, one after the other, and in turn to each of the four paths.
"""

import argparse
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np
import psutil

from sift_hf.hub.markdown import table

_CLIENTS, _TIMED, _MEMORY_READINGS = (1, 8, 32), 256, 5


def request(number: int) -> tuple[str, dict[str, Any]]:
    """Each has other texts, so that no cache can grow unseen."""
    old, new = (f"Order {number} ships in {days} days." for days in (3, 3 + number % 3))
    bodies: dict[str, dict[str, Any]] = {
        "check": {"source": old, "summary": new},
        "diff": {"old": old, "new": new},
        "duplicates": {"texts": [old, new]},
        "predict": {"texts": old, "pairs": new},
    }
    return list(bodies.items())[number % len(bodies)]


def send(client: httpx.Client, numbers: range, num_clients: int) -> tuple[list[Any], list[float]]:
    def timed(number: int) -> tuple[Any, float]:
        (path, body), started = request(number), time.perf_counter()
        return client.post(path, json=body).raise_for_status().json(), time.perf_counter() - started

    with ThreadPoolExecutor(num_clients) as pool:
        answers, seconds = zip(*pool.map(timed, numbers), strict=True)
    return list(answers), list(seconds)


def measure(client: httpx.Client, server: psutil.Process, count: int) -> None:
    rows, answers = [], []
    for num_clients in _CLIENTS:
        started = time.perf_counter()
        found, seconds = send(client, range(_TIMED), num_clients)
        rate, milliseconds = _TIMED / (time.perf_counter() - started), 1000 * np.percentile(seconds, [50, 99])
        answers.append(found)
        rows.append([num_clients, f"{rate:.1f}", *milliseconds.round().astype(int), found == answers[0]])
    print(table(["clients", "requests a second", "median, ms", "99th percentile", "answers as alone"], rows))
    step = count // _MEMORY_READINGS
    for start in range(_TIMED, _TIMED + count, step):
        send(client, range(start, start + step), _CLIENTS[1])
        print(f"after {start + step - _TIMED:,} more requests: {server.memory_info().rss // 2**20} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--requests", type=int, default=10_000)
    count, command = parser.parse_args().requests, [sys.executable, "-m", "sift_hf", "serve", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            with httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=120, trust_env=False) as client:
                send(client, range(8), 1)
                measure(client, psutil.Process(server.pid), count)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
