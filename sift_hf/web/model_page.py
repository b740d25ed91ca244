"""What the page shows for one text or two."""

from typing import Any

from ..drawing.drawing import draw
from ..inference.checkpoints import load_finetuned
from ..inference.classifier import Classifier
from ..inference.language import any_foreign
from ..inference.loading import choose_device
from ..modeling.errors import InputError
from ..modeling.graph import Graph
from ..modeling.language import NOT_ENGLISH
from ..modeling.prediction import REGRESSION, Example, Prediction, probabilities
from ..modeling.prediction_torch import TorchPredictor
from ..parsers.loading import choose_parser, on_device
from ..tasks.diff.diff import diff
from ..tasks.reports import render

MAX_CHARACTERS = 5_000  # a public page must answer everyone soon
_MAX_DRAWN_NODES = 300
_MAX_SHOWN_LABELS = 10


class Answers:
    def __init__(self, name: str, parser_names: list[str] | None = None, device_name: str | None = None) -> None:
        device, (model, processor) = choose_device(device_name), load_finetuned(name)
        self.config = model.config
        if self.config.needs_graphs and model.parser is None and not parser_names:
            raise InputError(f"{name} carries no parser: give --parser as in its training")
        # The page draws graphs even for a model that reads none.
        self.parser = on_device(choose_parser(parser_names, model.parser), device)
        self.classifier = Classifier(TorchPredictor(model.to(device), processor, self.parser), is_foreign=any_foreign)

    def html(self, text: str, text_pair: str) -> str:
        """Faults are shown here too, escaped, since Gradio renders its own messages as HTML."""
        texts = [one for one in (text, text_pair) if one and one.strip()]
        shown: dict[str, Any] = {"notes": [], "predictions": [], "edges": None, "svg": ""}
        try:
            shown |= self._answer(texts)
        except InputError as error:
            shown["notes"] = [str(error)]
        return render("web/answer.html.jinja", **shown, is_score=self.classifier.problem_type == REGRESSION)

    def _answer(self, texts: list[str]) -> dict[str, Any]:
        if not texts:
            raise InputError("Type a text.")
        if (longest := max(map(len, texts))) > MAX_CHARACTERS:
            raise InputError(f"A text has {longest:,} characters, and this page takes {MAX_CHARACTERS:,}.")
        graphs = self.parser(texts)
        notes, predictions = [], self._predict(texts, graphs)
        if not predictions:
            notes.append("This model takes two texts. Type the other to get a prediction.")
        elif any(prediction.truncated for prediction in predictions):
            notes.append(self.classifier.truncation_note)
        if self.classifier.is_foreign(texts):
            notes.append(NOT_ENGLISH)
        if not self.config.needs_graphs:
            notes.append("This model predicts without the graphs.")
        picture: Any = diff(texts[0], texts[1], *graphs) if len(texts) == 2 else draw(texts[0], graphs[0])
        is_small = sum(len(graph["starts"]) for graph in graphs) <= _MAX_DRAWN_NODES
        if not is_small:
            notes.append(f"Graphs of more than {_MAX_DRAWN_NODES} nodes are not drawn.")
        edges = [edge for edge in picture.edges if edge["status"] != "kept"] if len(texts) == 2 else None
        labels = list(map(self._likeliest_labels, predictions))
        return {"notes": notes, "predictions": labels, "edges": edges, "svg": picture.svg if is_small else ""}

    def _predict(self, texts: list[str], graphs: list[Graph]) -> list[Prediction]:
        """The pair's, or each text's."""
        if self.config.sentence_pair:
            examples = [Example(texts, graphs)] if len(texts) == 2 else []
        else:
            examples = [Example([text], [graph]) for text, graph in zip(texts, graphs, strict=True)]
        return list(self.classifier.predictor(examples))

    def _likeliest_labels(self, prediction: Prediction) -> list[dict[str, Any]]:
        kind, labels = self.classifier.problem_type, self.classifier.labels
        scores = prediction.logits if kind == REGRESSION else probabilities(prediction.logits, kind)
        best = (-scores).argsort(kind="stable")[:_MAX_SHOWN_LABELS]
        return [{"label": labels[index], "score": float(scores[index])} for index in best]
