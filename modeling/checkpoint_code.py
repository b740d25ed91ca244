"""A classifier is saved with the code that runs it, so that it loads where this package is not installed."""

import inspect
import shutil
import sys
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import custom_object_save

from .checkpoint_endpoint import EndpointHandler
from .checkpoint_files import HANDLER, keeps_tokenizer
from .checkpoint_saving import SavedWhole
from .configuration_sift import PipelineTasks
from .hub_markdown import hub_id
from .parser_carried import with_small_parser
from .pipeline_sift import SemanticGraphPipeline
from .processing_sift import SemanticGraphProcessor

OUR_MODULE = f"{__package__}.modeling_sift"


class SavedWithCode(SavedWhole):
    def name_remote_code(self) -> None:
        """Saving copies the code; these entries tell the Auto classes what is where."""
        model_class = type(self) if _has_a_file(type(self)) else self._our_class()
        classes = {
            "AutoConfig": type(self.config),
            "AutoModel": model_class,
            "AutoModelForSequenceClassification": model_class,
            "AutoProcessor": SemanticGraphProcessor,
        }
        self.config.auto_map = {name: _reference(cls) for name, cls in classes.items()}
        task = {"impl": _reference(SemanticGraphPipeline), "pt": ["AutoModelForSequenceClassification"]}
        self.config.custom_pipelines = PipelineTasks({"text-classification": task})

    @classmethod
    def _our_class(cls) -> Any:
        return next(kind for kind in cls.__mro__ if kind.__module__ == OUR_MODULE)

    @classmethod
    def is_remote_code(cls) -> bool:
        """A subclass from a notebook or a script's main file has no code that could be copied."""
        return super().is_remote_code() and _has_a_file(cls)

    def save_pretrained(
        self, save_directory: Any, is_main_process: bool = True, state_dict: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        if self.parser is not None:
            state_dict = with_small_parser(self.state_dict() if state_dict is None else state_dict)
        super().save_pretrained(save_directory, is_main_process, state_dict, *args, **kwargs)

    def _save_beside_weights(self, new: Path, destination: Path) -> None:
        for kind in filter(_has_a_file, {self._our_class(), type(self)}):
            custom_object_save(kind, new)
        shutil.copyfile(inspect.getfile(EndpointHandler), new / HANDLER)
        if not hub_id(self.config.base_model) and not keeps_tokenizer(destination, new):
            self._save_local_tokenizer(new)

    def _save_local_tokenizer(self, folder: Path) -> None:
        """The config cannot lead the processor to a local encoder's tokenizer, since it names no local folder."""
        for source in filter(None, (self.name_or_path, self.config.base_model)):
            if Path(source, "config.json").is_file() and any(Path(source).glob("tokenizer*.json")):
                SemanticGraphProcessor.from_pretrained(source).tokenizer.save_pretrained(folder)
                return


def _has_a_file(cls: type) -> bool:
    return cls.__module__ != "__main__" and bool(getattr(sys.modules.get(cls.__module__), "__file__", None))


def _reference(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
