"""A comparison's results as tables and sentences, which the Markdown and the HTML share."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...hub.markdown import escaped, table
from ...training.finetuning.metrics import LOWER_IS_BETTER, largest_difference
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
    def main_part(self) -> Mapping[str, Any]:
        """The largest training size on the first validation set."""
        parts = self.results["comparisons"]
        return next(part for part in parts if part["train_size"] == parts[-1]["train_size"])

    @property
    def recommended(self) -> str:
        return self.main_part["ranking"][0]

    @property
    def recommendation(self) -> str:
        systems = self.main_part["systems"]
        if self._has_intervals and not any(found["beats_constant_guess"] for found in systems.values()):
            return "No system is detectably better than a constant guess"
        return f"Use {self.recommended}"

    @property
    def reason(self) -> str:
        name, (_, *tied) = self.recommended, self.main_part["tied_for_best"]
        scores = {system: self.number(found["mean"]) for system, found in self.main_part["systems"].items()}
        score = f"{name} has {self.results['metric'].replace('_', ' ')} {scores[name]}"
        if tied:
            rivals = ", ".join(f"{other} ({scores[other]})" for other in tied)
            reason = f"{score}. It is the simplest of the best: these runs cannot tell it from {rivals}."
        elif self.warning(self.main_part) and self.main_part["systems"][name]["beats_constant_guess"]:
            reason = f"{score}, the best of those that beat a constant guess."
        elif len(scores) == 1:
            reason = f"{score}, and is the only system that was tried."
        else:
            reason = (
                f"{score}, the best here{'' if self._has_intervals else ', though with one seed that may be luck'}."
            )
        return f"{reason} This trains it:"

    @property
    def descriptions(self) -> Table:
        return ["system", "what it is"], [
            [name, self.results["descriptions"][name]] for name in self.main_part["ranking"]
        ]

    @property
    def _has_intervals(self) -> bool:
        return len(self.results["seeds"]) * self.results.get("folds", 1) > 1

    @property
    def answer(self) -> str:
        """One line on how the others compare with the first system."""
        part = self.main_part
        reference, *others = part["systems"]
        rows, metric = f"With {part['train_size']:,} training rows,", self.results["metric"].replace("_", " ")
        if not others:
            score = self.number(part["systems"][reference]["mean"])
            return f"{rows} {reference} has {metric} {score}, and no other system to be compared with."
        sign = -1 if self.results["metric"] in LOWER_IS_BETTER else 1
        against = [found for found in part["differences"] if found["reference"] == reference]
        against.sort(key=lambda found: part["ranking"].index(found["system"]))  # of equals, the simpler
        best = max(against, key=lambda found: (found["verdict"] == "better", sign * found["mean"]))
        name, gap = best["system"], f"{self.number(best['mean'], '+')} in {metric}"
        if best["interval"] is None:
            return f"{rows} one seed cannot tell whether any system beats {reference}; the best, {name}, has {gap}."
        gap += f" (95% interval {self._interval(best)})"
        if all(found["verdict"] == "worse" for found in against):
            return f"{rows} {reference} is better than every other system; the closest, {name}, has {gap}."
        if best["verdict"] != "better":
            return f"{rows} no system is detectably better than {reference}; the best, {name}, has {gap}."
        return f"{rows} {name} is better than {reference}: {gap}{self._against_controls(part, reference)}."

    def _against_controls(self, part: Mapping[str, Any], first: str) -> str:
        """A gain that a control has too is no gain from the graph's edges, and the answer must not hide that."""
        clauses = ""
        for found in part["differences"]:
            system, control = found["system"], found["reference"]
            if control != first:  # the only other comparisons are with controls
                beats = "beats" if found["verdict"] == "better" else "does not detectably beat"
                clauses += f"; {system} {beats} its control, {control} ({self.number(found['mean'], '+')})"
        return clauses

    def _interval(self, found: Mapping[str, Any]) -> str:
        return " to ".join(self.number(end, "+") for end in found["interval"] or [])

    @property
    def method(self) -> str:
        results = self.results
        epoch = "best epoch on these same rows, which is optimistic" if results["best_epoch"] else "last epoch"
        direction = ", of which less is better," if self.scale == 1 else ""
        seeds = f"the seed{'s' if len(results['seeds']) > 1 else ''} {', '.join(map(str, results['seeds']))}"
        summary, interval = f"mean ± standard deviation over {seeds}", "covers both seeds and examples"
        if "folds" in results:
            summary, interval = f"the mean of {results['folds']} folds, for {seeds}", "allows for the folds' overlap"
        return (
            f"Scores are {results['metric'].replace('_', ' ')}{direction} at the {epoch}: {summary}. "
            f"Each 95% interval {interval}, and none is corrected for the number of comparisons."
        )

    def heading(self, part: Mapping[str, Any]) -> str:
        scored = "rows in all" if "folds" in self.results else f"{part['split'].replace('_', ' ')} rows"
        return f"{part['train_size']:,} training rows, {part['validation_rows']:,} {scored}"

    def scores(self, part: Mapping[str, Any]) -> Table:
        rows = [
            [
                name,
                self.number(found["mean"])
                + ("" if found["deviation"] is None else f" ± {self.number(found['deviation'])}"),
                ", ".join(map(self.number, found["by_seed"])),
            ]
            for name, found in sorted(part["systems"].items(), key=lambda item: part["ranking"].index(item[0]))
        ]
        return ["system", "score", "by seed"], [*rows, ["a constant guess", self.number(part["constant_guess"]), ""]]

    def differences(self, part: Mapping[str, Any]) -> Table:
        rows = [
            [
                f"{found['system']} − {found['reference']}",
                self.number(found["mean"], "+"),
                self._interval(found),
                self._verdict(found),
            ]
            for found in part["differences"]
        ]
        return ["comparison", "difference", "95% interval", "verdict"], rows

    def _verdict(self, found: Mapping[str, Any]) -> str:
        if found["verdict"] != NO_DIFFERENCE:
            return found["verdict"] if found["interval"] is None else f"{found['system']} is {found['verdict']}"
        if found["smallest_detectable"] >= largest_difference(self.results["metric"]):
            return f"{NO_DIFFERENCE}; these runs vary too much to show one of any size"
        return (
            f"{NO_DIFFERENCE}; these runs could have shown one of {self.number(found['smallest_detectable'])} or more"
        )

    def warning(self, part: Mapping[str, Any]) -> str:
        names = [name for name, found in part["systems"].items() if not found["beats_constant_guess"]]
        if not names or not self._has_intervals:
            return ""
        return f"Not detectably better than a constant guess: {', '.join(names)}. More rows, epochs or seeds may tell."

    def markdown(self) -> str:
        command = self.results["recommendation"]["command"]
        blocks = [f"# {escaped(self.recommendation)}", escaped(self.reason), textwrap.indent(command, "    ")]
        blocks += [escaped(self.answer), table(*self.descriptions)]
        for part in self.results["comparisons"]:
            blocks += [f"## {escaped(self.heading(part))}", table(*self.scores(part))]
            if part["differences"]:
                blocks.append(table(*self.differences(part)))
            blocks.append(escaped(self.warning(part)))
        return "\n\n".join(filter(None, [*blocks, self.method])) + "\n"
