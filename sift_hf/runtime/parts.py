"""A model as this runtime takes it: in memory, or as the files of a folder."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from ..modeling.checkpoint_migration import FORMAT_VERSIONS, missing_fields

SETTINGS_FILE = "runtime.json"


@dataclass
class Parts:
    settings: dict[str, Any] = field(default_factory=dict)
    graphs: dict[str, bytes | Path] = field(default_factory=dict)  # ONNX models
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # tables of embeddings, and the head
    tokenizers: dict[str, str] = field(default_factory=dict)  # as JSON

    def __or__(self, other: "Parts") -> "Parts":
        return Parts(*(mine | theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def save(self, folder: Path) -> None:
        names = {kind: list(getattr(self, kind)) for kind in ("graphs", "arrays", "tokenizers")}
        index = {"format_version": FORMAT_VERSIONS["runtime"], **names, "settings": self.settings}
        (folder / SETTINGS_FILE).write_text(json.dumps(index, indent=2), encoding="utf-8")
        for name, graph in self.graphs.items():
            (folder / f"{name}.onnx").write_bytes(graph if isinstance(graph, bytes) else graph.read_bytes())
        for name, array in self.arrays.items():
            np.save(folder / f"{name}.npy", array)
        for name, tokenizer in self.tokenizers.items():
            (folder / f"{name}-tokenizer.json").write_text(tokenizer, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The arrays are mapped, so only the embeddings of words that come up take memory."""
        index = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        missing_fields("runtime", index)  # which refuses a later release's
        return cls(
            index["settings"],
            {name: folder / f"{name}.onnx" for name in index["graphs"]},
            {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in index["arrays"]},
            {name: (folder / f"{name}-tokenizer.json").read_text(encoding="utf-8") for name in index["tokenizers"]},
        )

    def start(self, name: str) -> Any:
        """A session for one of the graphs. Like PyTorch, it takes every core unless OMP_NUM_THREADS says otherwise."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0)
        options.enable_mem_pattern = False  # no two batches have one shape
        options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow the next encoder
        return onnxruntime.InferenceSession(self.graphs[name], options, providers=["CPUExecutionProvider"])
