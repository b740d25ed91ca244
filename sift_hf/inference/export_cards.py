"""The card and the licences that go with an export."""

import re
import shutil
from pathlib import Path

from huggingface_hub import ModelCard

from ..hub.cards import model_card
from ..modeling.checkpoint_files import CARD, card_file, is_our_card
from ..modeling.configuration_sift import SiftConfigBase
from .checkpoints import as_checkpoint

_LICENCES = Path(__file__).parents[1] / "hub" / "licences"
RUNTIME_USE = """\
It needs `onnxruntime`, `tokenizers<1` and `numpy`. In this folder:

```python
import sift_onnx

print(sift_onnx.load().predict({texts}))
```"""
GRAPH_USE = """\
`model.onnx` takes the tensors of `AutoProcessor.from_pretrained(FOLDER, trust_remote_code=True)`, called with
`return_tensors="np"`, and gives `logits`. Set `ORT_DISABLE_TELEMETRY=1` before you import `onnxruntime`."""


def write_licences(folder: Path) -> None:
    shutil.copytree(_LICENCES, folder / "licences", dirs_exist_ok=True, copy_function=shutil.copyfile)


def write_onnx_card(name: str, config: SiftConfigBase, folder: Path, use: str) -> None:
    """The model's own card, with its data and results, and with another section on its use."""
    saved = card_file(Path(as_checkpoint(name)))
    card = ModelCard.load(saved) if is_our_card(saved) else model_card(config, folder.name)
    texts = ", ".join(['["Dogs bark."]', '["Cats purr."]'][: config.num_texts])
    section = (
        f"## Use\n\n{use.format(texts=texts)}\n\n[NOTICE.md](licences/NOTICE.md) says which licence each part has.\n\n"
    )
    card.text = re.sub(r"(?ms)^## Use\n.*?(?=^## |\Z)", lambda _: section, card.text, count=1)
    card.data["library_name"] = "onnx"
    ModelCard(f"---\n{card.data.to_yaml()}\n---\n{card.text}").save(folder / CARD)
