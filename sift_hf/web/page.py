"""The Gradio page."""

import os
import signal
import threading
from functools import cache
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..modeling.checkpoint_names import public_name
from ..preprocessing.extras import import_extra
from .model_page import Answers

_FIRST_TEXTS = ("The supplier must notify the customer.", "The supplier must be notified by the customer.")
_STYLE = """
#answer table, #answer tr, #answer td, #answer th { border: none; text-align: left; overflow-wrap: anywhere; }
#answer td, #answer th { padding: .15rem 1.5rem .15rem 0; }
#answer meter { width: 12rem; }
#answer .graphs { overflow-x: auto; }
#answer svg { max-width: 100%; min-width: 30rem; height: auto; }
#answer svg text { color: inherit; }
.note { white-space: pre-line; border-left: 4px solid #e69f00; padding-left: .7rem; }
"""


@cache
def _upload_folder() -> TemporaryDirectory[str]:
    """Private, and removed when Python ends."""
    if parent := os.environ.get("GRADIO_TEMP_DIR"):
        Path(parent).mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix="sift_hf-uploads-", dir=parent)


def import_gradio() -> Any:
    os.environ["GRADIO_TEMP_DIR"] = _upload_folder().name  # which it reads on import
    return import_extra("gradio", "app", "sift-hf app")


def serve(model: str, parser: list[str] | None = None, device: str | None = None, **launch_options: Any) -> Any:
    """`launch_options` are those of `Blocks.launch`. Returns the page, once it has stopped or if it does not block."""
    gradio, answers = import_gradio(), Answers(model, parser, device)
    with gradio.Blocks(title="sift_hf", analytics_enabled=False) as page:
        gradio.HTML(f"<h1>{escape(public_name(model))}</h1>")
        with gradio.Row():
            labels = ("Text A", "Text B" if answers.config.sentence_pair else "Text B, to compare (optional)")
            boxes = [
                gradio.Textbox(text, label=label, lines=2) for text, label in zip(_FIRST_TEXTS, labels, strict=True)
            ]
        button, answer = gradio.Button("Predict", variant="primary"), gradio.HTML(elem_id="answer")
        gradio.on([button.click, page.load, *(box.submit for box in boxes)], answers.html, boxes, answer)
    return launch(page, **launch_options)


def launch(page: Any, **launch_options: Any) -> Any:
    # Gradio's own themes may fetch their fonts from Google.
    theme = import_gradio().themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    if threading.current_thread() is threading.main_thread() and not launch_options.get("prevent_thread_lock"):
        for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):  # as Ctrl-C, so that the uploads are removed
            if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(getattr(signal, name), signal.default_int_handler)
    # Its history of runs would keep every text and report in the browser's storage.
    private = {"share": False, "run_history": False, "ssr_mode": False}
    try:
        page.launch(theme=theme, css=_STYLE, footer_links=[], **private, **launch_options)
    finally:
        if not launch_options.get("prevent_thread_lock"):
            _upload_folder().cleanup()  # now, since a job in hand may keep Python from ending
    return page
