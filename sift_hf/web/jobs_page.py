"""The page for `diff` and `check`."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from ..modeling.errors import InputError, visible
from ..tasks.check.check import check
from ..tasks.diff.diff import diff
from ..tasks.reports import framed
from .page import import_gradio, launch

_DIFF_EXAMPLES = [
    [
        "1. The Supplier shall deliver the goods within thirty (30) days.\n2. The Supplier must notify the Customer of "
        "any delay.\n3. Prior to delivery, the Customer may end this Agreement.",
        "1. The Supplier shall deliver the goods within 60 days.\n2. The Supplier must be notified of any delay by the "
        "Customer.\n3. The Customer may terminate this Agreement before delivery.",
    ],
    [
        "We keep messages for 90 days. We do not share them with advertisers. You can delete them at any time.",
        "Messages are kept by us for 90 days. We may share them with advertisers. You can delete them at any time.",
    ],
]
_CHECK_EXAMPLES = [
    [
        "The council approved the new bridge on Tuesday. It will cost $12 million and open in 2029. Residents of the "
        "east bank had sued the builder over the noise.",
        "The council has approved a bridge. It will cost $21 million. The builder sued the residents over the noise.",
    ]
]


def serve_jobs(device: str | None = None, **launch_options: Any) -> Any:
    gradio = import_gradio()
    # An upload is deleted within minutes, and at the latest when the server stops.
    with gradio.Blocks(title="sift_hf", analytics_enabled=False, delete_cache=(300, 900), fill_width=True) as page:
        gradio.HTML("<h1>sift_hf</h1><p>Your texts stay on the machine that serves this page.</p>")
        with gradio.Tab("What changed?"):
            _add_job(
                gradio,
                ("Old version", "New version"),
                "Compare",
                _DIFF_EXAMPLES,
                lambda *texts: diff(*texts, device=device),
            )
        with gradio.Tab("Check a summary"):
            _add_job(
                gradio, ("Source", "Summary"), "Check", _CHECK_EXAMPLES, lambda *texts: check(*texts, device=device)
            )
    return launch(page, max_file_size="100mb", **launch_options)


def _add_job(
    gradio: Any, names: tuple[str, str], action: str, examples: list[list[str]], job: Callable[..., Any]
) -> None:
    boxes, files = [], []
    with gradio.Row():
        for name in names:
            with gradio.Column(min_width=260):
                boxes.append(gradio.Textbox(label=name, lines=5, max_lines=10))
                files.append(gradio.File(label=f"{name}, as a file", height=110))
    gradio.Examples(examples, boxes, example_labels=[f"{example[1][:45]} …" for example in examples])
    button, report = gradio.Button(action, variant="primary"), gradio.HTML(min_height=80, padding=False)

    bar = gradio.Progress(track_tqdm=True)

    def run(first: str, second: str, first_file: Any, second_file: Any, progress: Any = bar) -> str:
        progress(0, "Reading")
        return show(job, names, (first, second), (first_file, second_file))

    button.click(run, boxes + files, report, concurrency_id="models")
    for box, file in zip(boxes, files, strict=True):  # what was given last counts
        file.upload(lambda: "", None, box)


def show(job: Callable[..., Any], names: Any, texts: Any, files: Any) -> str:
    """Faults are shown here too, escaped, since Gradio renders its own messages as HTML."""
    try:
        for name, text, file in zip(names, texts, files, strict=True):
            if bool(file) == bool(text and text.strip()):
                raise InputError(f"{name}: give a text or a file{', not both' if file else ''}.")
        result = job(*(Path(file) if file else text for text, file in zip(texts, files, strict=True)))
        return framed(result.html, "Report", "80vh")
    except InputError as error:
        message = str(error)
        for file in filter(None, files):
            message = message.replace(str(file), Path(file).name)
        return f'<p class="note" role="alert">{escape(visible(message))}</p>'
