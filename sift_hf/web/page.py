"""The Gradio page."""

from html import escape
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


def import_gradio() -> Any:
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
    # Gradio's own themes may fetch their fonts from Google.
    theme = gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    # Its history of runs would keep every text in the browser's storage, and its upload route any file that is sent.
    private = {"share": False, "run_history": False, "ssr_mode": False, "max_file_size": 1}
    page.launch(theme=theme, css=_STYLE, footer_links=[], **private, **launch_options)
    return page
