"""Save one of everything that a release writes, tiny, as an archive for `test_released_formats.py`.

Run it with the release installed, and never again for an archive that is committed:

    python tests/compatibility/make_fixtures.py tests/compatibility/release-1.tar.xz
"""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
from transformers import AutoModel, AutoProcessor, AutoTokenizer, RobertaConfig, RobertaForMaskedLM, Trainer

sys.path.append(str(Path(__file__).parent.parent))

from support import flags, make_encoder, write_bank, write_pairs

from sift_hf import compare, finetune, load_parser
from sift_hf.cli import main

TEXTS = ["The judge warned the actor.", "The pilot was thanked by the banker.", ""]
PAIRS = ["The actor warned the judge.", "The banker thanked the pilot.", "No."]
JOB = {"model_name_or_path": "encoder", "train_file": "train.tsv", "validation_file": "validation.tsv"}
JOB |= {"max_steps": 4, "learning_rate": 0.03, "per_device_train_batch_size": 8, "disable_tqdm": True}
GRAPH = {"parser": "parser", "graph_dim": 4, "num_bases": 2}
MODELS = {
    **{variant: {"sift_variant": variant, **GRAPH} for variant in ("sift", "light", "parallel")},
    **{mode: {"encoder_mode": mode, **GRAPH} for mode in ("frozen", "static")},
    **{layer: {"graph_layer": layer, **GRAPH} for layer in ("gcn", "gat")},
    **{control: {"graph_control": control, **GRAPH} for control in ("shuffled", "edgeless")},
    "baseline": {"sift_variant": "baseline"},
    "hidden": {"sift_variant": "hidden", "parser": "parser"},
    "frozen-baseline": {"sift_variant": "baseline", "encoder_mode": "frozen"},
    "frozen-hidden": {"sift_variant": "hidden", "encoder_mode": "frozen", "parser": "parser"},
}
RUN = {**JOB, **GRAPH, "save_steps": 2}
STUDY = {**JOB, **GRAPH, "systems": ["baseline", "sift", "shuffled"], "seeds": [1, 2]}


def save_encoder():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8, "max_position_embeddings": 66}
    config = RobertaConfig.from_pretrained(make_encoder("encoder"), initializer_range=0.3, **sizes)
    RobertaForMaskedLM(config).save_pretrained("encoder")
    AutoTokenizer.from_pretrained("encoder").save_pretrained("encoder")


def save_parser():
    options = flags(encoder="encoder", train_files=write_bank(Path("bank.conllu"), 60), arc_dim=8, label_dim=8)
    options += flags(max_steps=150, batch_tokens=100, learning_rate=0.01, head_learning_rate=0.03, save_strategy="no")
    main(["train-parser", *options, "--int8", "--output_dir=parser"])


def logits_of(folder, graphs):
    inputs = AutoProcessor.from_pretrained(folder)(TEXTS, PAIRS, *graphs, return_tensors="pt")
    return AutoModel.from_pretrained(folder)(**inputs).logits.tolist()


def save_half_a_run():
    step = Trainer.training_step

    def stop_at_three(trainer, *args):
        if trainer.state.global_step == 3:
            raise KeyboardInterrupt
        return step(trainer, *args)

    with patch.object(Trainer, "training_step", stop_at_three):
        try:
            finetune(**RUN, output_dir="half-run")
        except KeyboardInterrupt:
            return


def save_everything():
    for split, count in (("train", 32), ("validation", 8)):
        write_pairs(Path(), split, count)
    save_encoder()
    save_parser()
    parsed = {name: load_parser(name)(TEXTS + PAIRS) for name in ("parser", "parser/int8")}
    graphs = parsed["parser"][: len(TEXTS)], parsed["parser"][len(TEXTS) :]
    for name, options in MODELS.items():
        finetune(**JOB, **options, save_strategy="no", output_dir=f"models/{name}")
    for output in ("columns", "columns.jsonl", "columns.parquet"):
        main(["parse", "--train_file=train.tsv", "--parser=parser", f"--output={output}"])
    save_half_a_run()
    finetune(**RUN, output_dir="whole-run")
    compare(**STUDY, output_dir="study")
    expected = {
        "texts": TEXTS,
        "pairs": PAIRS,
        "graphs": parsed,
        "fingerprints": {name: load_parser(name).fingerprint for name in parsed},
        "logits": {name: logits_of(f"models/{name}", graphs) for name in MODELS},
        "run": {"options": RUN, "logits": logits_of("whole-run", graphs)},
        "study": STUDY,
    }
    shutil.rmtree("whole-run")
    Path("expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, tarfile.open(archive, "x:xz") as tar:
        os.chdir(folder)  # so that every saved path is relative
        save_everything()
        for path in sorted(Path().iterdir()):
            tar.add(path)
