"""A comparison's results as tables and sentences, which the Markdown and the HTML share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..finetuning.metrics import LOWER_IS_BETTER
from ..modeling.markdown import escaped, table
from .results import NO_DIFFERENCE

Table = tuple[list[str], list[list[str]]]


@dataclass
class Wording:
    results: Mapping[str, Any]

    @property
    def scale(self) -> int:
        """Errors keep their unit; other metrics are in points."""
        return 1 if self.results["metric"] in LOWER_IS_BETTER else 100

    def number(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}.3g}" if self.scale == 1 else f"{value * self.scale:{sign}.1f}"

    @property
    def method(self) -> str:
        results = self.results
        epoch = "best epoch on these same rows, which is optimistic" if results["best_epoch"] else "last epoch"
        direction = ", of which less is better," * (self.scale == 1)
        return (
            f"Scores are {results['metric'].replace('_', ' ')}{direction} at the {epoch}: mean ± standard deviation "
            f"over the seeds {', '.join(map(str, results['seeds']))}. Each 95% interval covers both seeds and "
            "examples, and none is corrected for the number of comparisons."
        )

    def heading(self, part: Mapping[str, Any]) -> str:
        return (
            f"{part['train_size']:,} training rows, {part['validation_rows']:,} {part['split'].replace('_', ' ')} rows"
        )

    def scores(self, part: Mapping[str, Any]) -> Table:
        rows = [
            [
                name,
                self.number(found["mean"])
                + ("" if found["deviation"] is None else f" ± {self.number(found['deviation'])}"),
                ", ".join(map(self.number, found["by_seed"])),
            ]
            for name, found in part["systems"].items()
        ]
        return ["system", "score", "by seed"], [*rows, ["a constant guess", self.number(part["constant_guess"]), ""]]

    def differences(self, part: Mapping[str, Any]) -> Table:
        rows = [
            [
                f"{found['system']} − {found['reference']}",
                self.number(found["mean"], "+"),
                " to ".join(self.number(end, "+") for end in found["interval"] or []),
                self._verdict(found),
            ]
            for found in part["differences"]
        ]
        return ["comparison", "difference", "95% interval", "verdict"], rows

    def _verdict(self, found: Mapping[str, Any]) -> str:
        if found["verdict"] != NO_DIFFERENCE:
            return found["verdict"] if found["interval"] is None else f"{found['system']} is {found['verdict']}"
        if found["smallest_detectable"] == 0:
            return f"{NO_DIFFERENCE}: both get the same score on every example"
        return (
            f"{NO_DIFFERENCE}; these runs could have shown one of {self.number(found['smallest_detectable'])} or more"
        )

    def warning(self, part: Mapping[str, Any]) -> str:
        names = [name for name, found in part["systems"].items() if not found["beats_constant_guess"]]
        if not names or len(self.results["seeds"]) < 2:
            return ""
        return f"Not detectably better than a constant guess: {', '.join(names)}. More rows, epochs or seeds may tell."

    def markdown(self) -> str:
        blocks = [self.method]
        for part in self.results["comparisons"]:
            blocks += [f"## {escaped(self.heading(part))}", table(*self.scores(part))]
            blocks += [table(*self.differences(part))] * bool(part["differences"]) + [escaped(self.warning(part))]
        return "\n\n".join(filter(None, blocks)) + "\n"
