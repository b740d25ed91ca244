"""How a classifier is loaded, from a checkpoint of ours or from an encoder, and saved with the code that runs it."""

import copy
import inspect
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig
from transformers.dynamic_module_utils import custom_object_save

from .checkpoint_damage import naming_damage
from .checkpoint_files import HANDLER, keeps_tokenizer
from .checkpoint_names import hub_id, hub_options_in
from .checkpoint_saving import SavedWhole
from .configuration_sift import PipelineTasks, SemanticGraphAnyEncoderConfig, SemanticGraphConfig, SiftConfigBase
from .encoder_backbone import has_stock_classifier, keys_left_random, load_backbone
from .endpoint import EndpointHandler
from .errors import InputError
from .judge_layers import load_judge_encoders
from .layers_heads import replace_outputs
from .migration import CHECKPOINT_FORMAT
from .modeling_parser import expand
from .parser_carried import with_small_parser
from .pipeline_sift import SemanticGraphPipeline
from .processing_sift import SemanticGraphProcessor

OUR_MODULE = f"{__package__}.modeling_sift"

_OUR_TYPES = (SemanticGraphConfig.model_type, SemanticGraphAnyEncoderConfig.model_type)
_WEIGHT_OPTIONS = ("dtype", "torch_dtype", "use_safetensors", "variant", "weights_only")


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


class SiftPreTrainedModel(SavedWithCode):
    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Takes one of our checkpoints, an encoder, or a finetuned stock classifier, whose head it keeps if it fits."""
        with naming_damage(pretrained_model_name_or_path, **hub_options_in(kwargs)):
            return cls._load(pretrained_model_name_or_path, args, kwargs)

    @classmethod
    def _load(cls, name: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        saved = {} if name is None else PreTrainedConfig.get_config_dict(name, **hub_options_in(kwargs))[0]
        if saved.get("model_type") in _OUR_TYPES and (saved_by := cls._class_that_saved(saved)) is not cls:
            return saved_by.from_pretrained(name, *args, **kwargs)
        wants_report = kwargs.pop("output_loading_info", False)
        if saved.get("model_type") in (None, *_OUR_TYPES):
            model, report = cls._from_checkpoint(name, args, kwargs)
        else:
            model, report = cls._from_encoder(name, saved, args, kwargs)
            has_unfit_head = is_stock_classifier(saved) and model.config.has_encoder and not model.config.keeps_head
            if has_unfit_head and _stock_labels(saved).num_labels == model.config.num_labels:  # so it was loaded
                replace_outputs(model, [None] * model.config.num_labels)
        if name is not None:
            model._refuse_random_encoder(name, keys_left_random(report))
        return (model, report) if wants_report else model

    @classmethod
    def _class_that_saved(cls, saved: Mapping[str, Any]) -> Any:
        """The Auto classes know only ours, and ours would run a subclass's checkpoint without its changes."""
        if cls.__module__ != OUR_MODULE:
            return cls
        fitting = [kind for kind in _family(cls) if kind.config_class.model_type == saved["model_type"]]
        if not fitting:
            raise InputError(f"{cls.__name__} needs RoBERTa or XLM-R: use SemanticGraphForSequenceClassification")
        [wanted] = saved.get("architectures") or [fitting[0].__name__]
        named = [kind for kind in fitting if kind.__name__ == wanted]
        if not named and {**saved, **CHECKPOINT_FORMAT.missing_fields(saved)}.get("requires_saved_class", True):
            raise InputError(f"this model was saved by the class {wanted}: import or define that first")
        return named[-1] if named else fitting[0]

    @classmethod
    def _from_checkpoint(cls, name: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if kwargs.get("state_dict"):
            kwargs["state_dict"] = expand(kwargs["state_dict"])
        model, report = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
        if name is not None and model.parser is not None:
            model.parser.restore_from(model.name_or_path, kwargs.get("variant"), hub_options_in(kwargs))
        return model, report

    @classmethod
    def _from_encoder(cls, name: Any, saved: Mapping[str, Any], args: Any, kwargs: dict[str, Any]) -> Any:
        config, hub_options = kwargs.pop("config", None), hub_options_in(kwargs)
        weight_options = {key: kwargs.pop(key) for key in _WEIGHT_OPTIONS if key in kwargs}
        if isinstance(config, PreTrainedConfig):
            config = copy.deepcopy(config)
        else:
            config, kwargs = cls.config_class.from_pretrained(config or name, return_unused_kwargs=True, **kwargs)
        config.check()
        if config.keeps_head is None:
            config.keeps_head = head_fits(saved, config)
        kwargs |= {"config": config, "output_loading_info": True, **weight_options}
        has_robertas_names = config.model_type == SemanticGraphConfig.model_type and not config.is_judge
        if has_robertas_names:
            return super().from_pretrained(name, *args, **kwargs | hub_options)

        trains_plain_head = config.has_plain_classifier and config.encoder_mode == "finetune"
        config.has_stock_head = (config.keeps_head or trains_plain_head) and has_stock_classifier(config)
        weights = load_backbone(name, config, **hub_options, **weight_options) if config.has_encoder else {}
        weights = {f"{cls.base_model_prefix}.{key}": value for key, value in weights.items()}
        if config.is_judge:
            weights = load_judge_encoders(str(name), config, hub_options)
        model, report = super().from_pretrained(None, *args, state_dict=weights, **kwargs)
        model.name_or_path = model.config.name_or_path = str(name)
        return model, report

    def _refuse_random_encoder(self, name: Any, left_random: set[str]) -> None:
        """Heads may be new, and a pooler is part of one. The encoder under them may not."""
        if not self.config.has_encoder:
            return
        prefix = next(path for path, module in self.named_modules() if module is self.base_model)
        if lacking := sorted(key for key in left_random if key.startswith(f"{prefix}.") and ".pooler." not in key):
            raise InputError(
                f"{name} has no weights that fit {len(lacking)} of the encoder's, which would stay random: "
                f"{lacking[0].removeprefix(prefix + '.')} is one"
            )


def head_fits(saved: Mapping[str, Any], config: SiftConfigBase) -> bool:
    """Whether `saved`, a config.json, is a classifier's whose outputs mean what ours are to mean."""
    if (
        not is_stock_classifier(saved)
        or not config.has_encoder
        or config.encoder_mode == "static"
        or config.is_verifier
    ):
        return False
    stock = _stock_labels(saved)
    problem_types = {saved.get("problem_type"), config.problem_type} - {None}
    if stock.num_labels != config.num_labels or len(problem_types) > 1:
        return False
    theirs, ours = (_label_names(one) for one in (stock, config))
    return stock.num_labels == 1 or not theirs or not ours or theirs == ours


def is_stock_classifier(saved: Mapping[str, Any]) -> bool:
    is_classifier = any(kind.endswith("ForSequenceClassification") for kind in saved.get("architectures") or [])
    return is_classifier and saved["model_type"] not in _OUR_TYPES


def _stock_labels(saved: Mapping[str, Any]) -> PreTrainedConfig:
    return PreTrainedConfig(**{key: saved[key] for key in ("id2label", "num_labels") if key in saved})


def _label_names(config: SiftConfigBase) -> list[str]:
    """Empty if the classes are only numbered."""
    names = [str(name).casefold() for _, name in sorted((int(key), name) for key, name in config.id2label.items())]
    return [] if all(name in (str(index), f"label_{index}") for index, name in enumerate(names)) else names


def _family(cls: Any) -> Iterator[Any]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _family(subclass)
