"""What the page shows for one text or two."""

from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from ..diffing.diff import diff
from ..drawing.drawing import draw
from ..modeling.errors import InputError
from ..modeling.graph import Graph, check_formalism
from ..modeling.pipeline_sift import SemanticGraphPipeline
from ..parsers.bundled import as_in_training
from ..parsers.loading import load_parser, on_device
from ..prediction.inference import choose_device, load_finetuned

MAX_CHARACTERS = 5_000  # a public page must answer everyone soon
_MAX_DRAWN_NODES = 300


class Answers:
    def __init__(self, name: str, parser_names: list[str] | None = None, device_name: str | None = None) -> None:
        device, (model, processor) = choose_device(device_name), load_finetuned(name)
        self.config = model.config
        if self.config.needs_graphs and model.parser is None and not parser_names:
            raise InputError(f"{name} carries no parser: give --parser as in its training")
        self.parser = on_device(load_parser(as_in_training(parser_names, model.parser) or model.parser or "dm"), device)
        if self.config.needs_graphs:
            check_formalism(getattr(self.parser, "formalism", None), self.config.formalism)
        self.classify = SemanticGraphPipeline(model, processor=processor, device=device)
        source = Path(__file__).with_name("answer.html.jinja").read_text(encoding="utf-8")
        self.template = Template(source, autoescape=True, trim_blocks=True, undefined=StrictUndefined)

    def html(self, text: str, text_pair: str) -> str:
        """Faults are shown here too, escaped, since Gradio renders its own messages as HTML."""
        texts = [one for one in (text, text_pair) if one and one.strip()]
        shown: dict[str, Any] = {"notes": [], "predictions": [], "edges": None, "svg": ""}
        try:
            shown |= self._answer(texts)
        except InputError as error:
            shown["notes"] = [str(error)]
        return self.template.render(**shown, is_score=self.config.num_labels == 1)

    def _answer(self, texts: list[str]) -> dict[str, Any]:
        if not texts:
            raise InputError("Type a text.")
        if (longest := max(map(len, texts))) > MAX_CHARACTERS:
            raise InputError(f"A text has {longest:,} characters, and this page takes {MAX_CHARACTERS:,}.")
        graphs = self.parser(texts)
        notes, predictions = [], self._predict(texts, graphs)
        if not predictions:
            notes.append("This model takes two texts. Type the other to get a prediction.")
        elif self.config.has_encoder and self._is_cut(texts):
            notes.append(f"The encoder reads only the first {self.config.max_wordpieces} wordpieces.")
        if not self.config.needs_graphs:
            notes.append("This model predicts without the graphs.")
        picture: Any = diff(texts[0], texts[1], *graphs) if len(texts) == 2 else draw(texts[0], graphs[0])
        is_small = sum(len(graph["starts"]) for graph in graphs) <= _MAX_DRAWN_NODES
        if not is_small:
            notes.append(f"Graphs of more than {_MAX_DRAWN_NODES} nodes are not drawn.")
        edges = [edge for edge in picture.edges if edge["status"] != "kept"] if len(texts) == 2 else None
        return {"notes": notes, "predictions": predictions, "edges": edges, "svg": picture.svg if is_small else ""}

    def _predict(self, texts: list[str], graphs: list[Graph]) -> list[list[dict[str, Any]]]:
        """The pair's labels with their scores, or each text's."""
        if not self.config.sentence_pair:
            examples = [{"text": text, "graph": graph} for text, graph in zip(texts, graphs, strict=True)]
        elif len(texts) == 2:
            examples = [{"text": texts[0], "text_pair": texts[1], "graph": graphs[0], "graph_pair": graphs[1]}]
        else:
            return []
        return self.classify(examples, top_k=10, function_to_apply="none" if self.config.num_labels == 1 else None)

    def _is_cut(self, texts: list[str]) -> bool:
        columns = [[text] for text in texts] if self.config.sentence_pair else [texts]
        return any(example.is_truncated for example in self.classify.processor.wordpieces(columns))
