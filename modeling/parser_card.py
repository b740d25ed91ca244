"""The card of a trained parser."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from .configuration_parser import BiaffineParserConfig
from .hub_markdown import escaped, hub_id, literal, public_name, table

_TEMPLATE = """\
---
{{ card_data }}
---

# {{ name }}

A biaffine parser (Dozat and Manning 2017, 2018) over {{ encoder }}.
It gives {{ formalism }} {{ structure }}s with {{ relations }} relations.
Its word and sentence splitter is made for English.

```python
from sift_hf import load_parser

parser = load_parser({{ repo }})
print(parser(["The cat sat."]))
```
{% for heading, content in sections.items() %}
## {{ heading }}

{{ content }}
{% endfor %}"""


def parser_card(
    config: BiaffineParserConfig,
    repo_id: str,
    settings: Mapping[str, Any] | None = None,
    scores: Mapping[str, Mapping[str, float]] | None = None,
) -> ModelCard:
    sections = {}
    if scores:
        rows = [(Path(bank).name, *(f"{value:.1f}" for value in found.values())) for bank, found in scores.items()]
        sections["Scores"] = table(["graph bank", *next(iter(scores.values()))], rows)
    if settings:
        sections["Settings"] = table(["setting", "value"], settings.items())
    return ModelCard.from_template(
        ModelCardData(tags=["sift", "dependency-parsing"], base_model=hub_id(config.base_model)),
        template_str=_TEMPLATE,
        name=escaped(public_name(repo_id)),
        encoder=escaped(public_name(config.base_model or config.encoder_config.model_type)),
        formalism=escaped(config.formalism),
        structure=config.structure,
        relations=len(config.relations),
        repo=literal(repo_id),
        sections=sections,
    )
