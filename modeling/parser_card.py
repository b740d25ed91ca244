"""The card of a trained parser."""

from collections.abc import Mapping
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from .configuration_parser import BiaffineParserConfig
from .markdown import escaped, hub_id, literal, public_name, table

_TEMPLATE = """\
---
{metadata}
---

# {name}

A biaffine parser (Dozat and Manning 2017, 2018) over {encoder}.
It gives {formalism} {structure}s with {relations} relations. Its word and sentence splitter is made for English.

```python
from sift_hf import load_parser

parser = load_parser({repo})
print(parser(["The cat sat."]))
```
"""


def parser_card(
    config: BiaffineParserConfig,
    repo_id: str,
    settings: Mapping[str, Any] | None = None,
    scores: Mapping[str, Mapping[str, float]] | None = None,
) -> ModelCard:
    metadata = ModelCardData(tags=["sift", "dependency-parsing"], base_model=hub_id(config.base_model))
    text = _TEMPLATE.format(
        metadata=metadata.to_yaml(),
        name=escaped(public_name(repo_id)),
        encoder=escaped(public_name(config.base_model or config.encoder_config.model_type)),
        formalism=escaped(config.formalism),
        structure=config.structure,
        relations=len(config.relations),
        repo=literal(repo_id),
    )
    if scores:
        rows = [(public_name(bank), *(f"{value:.1f}" for value in found.values())) for bank, found in scores.items()]
        text += f"\n## Scores\n\n{table(['graph bank', *next(iter(scores.values()))], rows)}\n"
    if settings:
        text += f"\n## Settings\n\n{table(['setting', 'value'], settings.items())}\n"
    return ModelCard(text)
