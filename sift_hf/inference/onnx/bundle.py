"""A model as ONNX Runtime takes it: in memory, or as the files of a folder. An export copies this."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...modeling.errors import loading
from ...modeling.migration import FORMAT_3_FIELDS, Format

SETTINGS_FILE = "runtime.json"
RUNTIME_FORMAT = Format("runtime", [lambda old: {"graph_suffix": ".onnx", "settings": _with_lexicon(old["settings"])}])
GRAPH_SUFFIX = ".pb"  # the Inference Endpoints toolkit downloads no file with "onnx" in its path


@dataclass
class OnnxBundle:
    settings: dict[str, Any] = field(default_factory=dict)
    graphs: dict[str, bytes | Path] = field(default_factory=dict)  # ONNX models
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # tables of embeddings, and the head
    tokenizers: dict[str, str] = field(default_factory=dict)  # as JSON

    def __or__(self, other: "OnnxBundle") -> "OnnxBundle":
        return OnnxBundle(
            *(mine | theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def save(self, folder: Path) -> None:
        names = {kind: list(getattr(self, kind)) for kind in ("graphs", "arrays", "tokenizers")}
        index = {
            "format_version": RUNTIME_FORMAT.version,
            "graph_suffix": GRAPH_SUFFIX,
            **names,
            "settings": self.settings,
        }
        (folder / SETTINGS_FILE).write_text(json.dumps(index, indent=2), encoding="utf-8")
        for name, graph in self.graphs.items():
            (folder / f"{name}{GRAPH_SUFFIX}").write_bytes(graph if isinstance(graph, bytes) else graph.read_bytes())
        for name, array in self.arrays.items():
            np.save(folder / f"{name}.npy", array)
        for name, tokenizer in self.tokenizers.items():
            (folder / f"{name}-tokenizer.json").write_text(tokenizer, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The arrays are mapped, so only the embeddings of words that come up take memory."""
        index = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        index |= RUNTIME_FORMAT.missing_fields(index)
        return cls(
            index["settings"],
            {name: folder / (name + index["graph_suffix"]) for name in index["graphs"]},
            {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in index["arrays"]},
            {name: (folder / f"{name}-tokenizer.json").read_text(encoding="utf-8") for name in index["tokenizers"]},
        )

    def create_session(self, name: str) -> Any:
        graph = self.graphs[name]
        with loading(str(graph) if isinstance(graph, Path) else f"the graph {name}"):
            return start_session(graph)


def _with_lexicon(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "model": settings["model"] | FORMAT_3_FIELDS}


def start_session(graph: bytes | Path) -> Any:
    # Its telemetry starts on import, which is too early for the call that turns it off.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _count_threads()  # left to itself, it would pin a thread to every core there is
    options.enable_mem_pattern = False  # no two batches have one shape
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow the next encoder
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _count_threads() -> int:
    """One for each core that this process may use, unless OMP_NUM_THREADS asks for fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(asked) or cores, cores) if asked.isdecimal() else cores
