"""The ready models' encoders, at the revisions that their heads were fitted on."""

from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download

from ..modeling.config_variants import NLI_ENCODER, PINNED_REVISIONS, SENTENCE_ENCODER, SENTENCE_WINDOW
from ..modeling.errors import InputError, first_line

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


class PinnedEncoder(NamedTuple):
    name: str
    revision: str
    window: int
    megabytes: int

    @property
    def fetch_command(self) -> str:
        return f"hf download {self.name} {' '.join(_FILES)} --revision {self.revision}"


NLI = PinnedEncoder(NLI_ENCODER, PINNED_REVISIONS[NLI_ENCODER], 512, 292)
SENTENCE = PinnedEncoder(SENTENCE_ENCODER, PINNED_REVISIONS[SENTENCE_ENCODER], SENTENCE_WINDOW, 91)


class DownloadError(InputError):
    """A command that can do without a model adds how."""


def fetch(encoder: PinnedEncoder, **hub_options: Any) -> Path:
    """Its folder in the Hub's cache. Once it is there, nothing is asked of the network."""
    try:
        paths = [hf_hub_download(encoder.name, file, revision=encoder.revision, **hub_options) for file in _FILES]
    except Exception as error:  # the HTTP client's are no OSError
        raise DownloadError(
            f"the ready models need two encoders ({NLI.megabytes + SENTENCE.megabytes} MB), and {encoder.name} cannot "
            f"be downloaded: {first_line(error)}\nWhere the Hub can be reached, run these, and bring the Hub's cache "
            f"folder here:\n  {NLI.fetch_command}\n  {SENTENCE.fetch_command}"
        ) from error
    return Path(paths[0]).parent
