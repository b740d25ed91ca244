"""What a reader needs to know of a system: what it is, how much it takes to run, and how to train it."""

import json
from typing import Any

from ..data.sources import TABLE_ARGUMENTS
from ..jobs.shell import join_command
from ..modeling.hub_markdown import public_name
from .systems import System

_CONTROLS = {
    "shuffled": "with each graph's edges rewired at random",
    "edgeless": "without the graphs' edges",
    "chain": "with each word linked only to the next",
}
_NOT_IN_COMMAND = ("output_dir", "token", "hub_token", "do_train", "do_eval", "disable_tqdm")
_MODEL_FOLDER = "my-model"


def describe(system: System) -> str:
    """One line, for a reader who knows none of the systems' names."""
    if ready := system.args.model.ready_head:
        return f"The ready model {ready}, which needs no training: the rows only say which class is which."
    config = system.config
    encoder = public_name(system.args.model.model_name_or_path)
    if config.encoder_mode != "finetune":
        encoder = f"the frozen {encoder}" if config.encoder_mode == "frozen" else f"the word embeddings of {encoder}"
    line = config.variant_spec.summary.format(encoder=encoder)
    if config.has_graph_layers and config.graph_layer != "rgcn":
        line += f", with {config.graph_layer.upper()} layers, which read no edge labels"
    if config.graph_matching:
        line += ", mixed with a matcher that compares the two texts' graphs edge by edge"
    if config.graph_control == "edgeless" and config.variant_spec.has_matcher:
        return "A control: the matcher without the graphs' edges, so it has only the words and their order."
    if config.graph_control != "none":
        line += f"; a control, {_CONTROLS[config.graph_control]}"
    return line + "."


def complexity(system: System) -> tuple[Any, ...]:
    """Lower is simpler to train and to serve."""
    config = system.config
    mode = "frozen" if config.is_judge else config.encoder_mode if config.has_encoder else None
    encoder = [None, "static", "frozen", "finetune"].index(mode)
    runs_parser = config.needs_graphs or config.variant_spec.reads_parser_states
    is_trained = not system.args.model.ready_head
    return (
        is_trained,
        encoder,
        runs_parser,
        config.has_graph_layers + config.graph_matching,
        bool(system.args.model.graph_bank),
    )


def training_command(system: System) -> str:
    """In Python, if the comparison was given what no command line can hold."""
    options = {
        name: value for name, value in system.options.items() if name not in _NOT_IN_COMMAND and value is not None
    }
    options |= {"do_train": True, **({} if system.folds else {"do_eval": True}), "output_dir": _MODEL_FOLDER}
    objects = [name for name in options if name in (*TABLE_ARGUMENTS.values(), "callbacks") or callable(options[name])]
    if objects:
        arguments = (f"{name}={name if name in objects else repr(_plain(value))}" for name, value in options.items())
        return f"sift_hf.finetune({', '.join(arguments)})"
    return join_command(["sift-hf", "train", *(word for item in options.items() for word in _flag(*item))])


def _flag(name: str, value: Any) -> list[str]:
    value = _plain(value)
    if isinstance(value, list):
        return [f"--{name}", *([",".join(value)] if name == "label_column_name" else map(str, value))]
    return [f"--{name}"] if value is True else [f"--{name}", value if isinstance(value, str) else json.dumps(value)]


def _plain(value: Any) -> Any:
    """Paths as strings, and NumPy's numbers as Python's."""
    return json.loads(
        json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))
    )
