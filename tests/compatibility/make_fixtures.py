"""Save one of everything that a release writes, tiny, as an archive for `test_released_formats.py`.

Run it with the release installed, and never again for an archive that is committed:

    python tests/compatibility/make_fixtures.py tests/compatibility/release-2.tar.xz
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
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoProcessor,
    AutoTokenizer,
    RobertaConfig,
    RobertaForMaskedLM,
    Trainer,
)

sys.path.append(str(Path(__file__).parent.parent))

from support import flags, json_lines, make_encoder, make_other_encoder, write_bank, write_pairs

from sift_hf import compare, finetune, load_parser, read_table
from sift_hf.launcher import main

TEXTS = ["The judge warned the actor.", "The pilot was thanked by the banker.", ""]
PAIRS = ["The actor warned the judge.", "The banker thanked the pilot.", "No."]
JOB = {"model_name_or_path": "encoder", "train_file": "train.tsv", "validation_file": "validation.tsv"}
JOB |= {"max_steps": 4, "learning_rate": 0.03, "per_device_train_batch_size": 8, "disable_tqdm": True}
GRAPH = {"parser": "parser", "graph_dim": 4, "num_bases": 2}
OTHER_LABELS = {"train_file": "labels.jsonl", "validation_file": "labels.jsonl"}
MODELS = {
    **{variant: {"sift_variant": variant, **GRAPH} for variant in ("sift", "light", "parallel")},
    **{mode: {"encoder_mode": mode, **GRAPH} for mode in ("frozen", "static")},
    **{layer: {"graph_layer": layer, **GRAPH} for layer in ("gcn", "gat")},
    **{control: {"graph_control": control, **GRAPH} for control in ("shuffled", "edgeless")},
    "baseline": {"sift_variant": "baseline"},
    "hidden": {"sift_variant": "hidden", "parser": "parser"},
    "frozen-baseline": {"sift_variant": "baseline", "encoder_mode": "frozen"},
    "frozen-hidden": {"sift_variant": "hidden", "encoder_mode": "frozen", "parser": "parser"},
    "int8-parser": {**GRAPH, "parser": "parser/int8"},
    "bert": {**GRAPH, "model_name_or_path": "bert"},
    "kept-head": {**GRAPH, "model_name_or_path": "classifier"},
    "matcher": {"sift_variant": "matcher", "parser": "parser"},
    "matcher-of-scores": {"sift_variant": "matcher", "parser": "parser", "label_column_name": "score", **OTHER_LABELS},
    "matcher-of-lists": {"sift_variant": "matcher", "parser": "parser", "label_column_name": "tags", **OTHER_LABELS},
    "matched": {"graph_matching": True, **GRAPH},
    "matched-baseline": {"graph_matching": True, "sift_variant": "baseline", "parser": "parser"},
}
COPIES = {**JOB, "train_file": "copies.jsonl", "validation_file": None}
RUNS = {
    "sift": {**JOB, **GRAPH, "save_steps": 2},
    "matched": {**COPIES, **GRAPH, "graph_matching": True, "validation_split": 0.25, "save_steps": 2},
}
STUDIES = {
    "study": {**JOB, "graph_dim": 4, "systems": ["baseline", "sift", "matcher", "matched"], "seeds": [1, 2]},
    "study-of-folds": {**COPIES, "systems": ["matcher", "word-order"], "folds": 3},
    "study-of-a-split": {**COPIES, "systems": ["matcher", "word-order"], "validation_split": 0.25, "seeds": [1, 2]},
}


def save_tables():
    for split, count in (("train", 32), ("validation", 8)):
        write_pairs(Path(), split, count)
    rows = read_table("train.tsv").to_list()
    json_lines(Path("copies.jsonl"), rows[:12] * 3)
    others = [{"score": index % 2 + 0.5, "tags": [row["label"], "any"]} for index, row in enumerate(rows)]
    json_lines(Path("labels.jsonl"), map(dict.__or__, rows, others))


def save_encoders():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8, "max_position_embeddings": 66}
    config = RobertaConfig.from_pretrained(make_encoder("encoder"), initializer_range=0.3, **sizes)
    RobertaForMaskedLM(config).save_pretrained("encoder")
    AutoTokenizer.from_pretrained("encoder").save_pretrained("encoder")
    small = {"hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8}
    with patch.dict("support.TINY", small):
        make_other_encoder("bert", "bert")
        make_other_encoder("classifier", "bert", AutoModelForSequenceClassification)


def save_parser():
    options = flags(encoder="encoder", train_files=write_bank(Path("bank.conllu"), 60), arc_dim=8, label_dim=8)
    options += flags(max_steps=150, batch_tokens=100, learning_rate=0.01, head_learning_rate=0.03, save_strategy="no")
    main(["train-parser", *options, "--int8", "--output_dir=parser"])


def logits_of(folder, graphs):
    inputs = AutoProcessor.from_pretrained(folder)(TEXTS, PAIRS, *graphs, return_tensors="pt")
    return AutoModel.from_pretrained(folder)(**inputs).logits.tolist()


def save_half_a_run(options, folder):
    step = Trainer.training_step

    def stop_at_three(trainer, *args):
        if trainer.state.global_step == 3:
            raise KeyboardInterrupt
        return step(trainer, *args)

    with patch.object(Trainer, "training_step", stop_at_three):
        try:
            finetune(**options, output_dir=folder)
        except KeyboardInterrupt:
            return


def save_everything():
    save_tables()
    save_encoders()
    save_parser()
    parsed = {name: load_parser(name)(TEXTS + PAIRS) for name in ("parser", "parser/int8", "dm:2")}
    graphs = parsed["parser"][: len(TEXTS)], parsed["parser"][len(TEXTS) :]
    for name, options in MODELS.items():
        finetune(**JOB | options, save_strategy="no", output_dir=f"models/{name}")
    for output in ("columns", "columns.jsonl", "columns.parquet"):
        main(["parse", "--train_file=train.tsv", "--parser=parser", f"--output={output}"])
    main(["parse", "--train_file=train.tsv", "--parser=dm:2", "--output=dm-columns.parquet"])
    for name in ("matcher", "matched"):
        main(["predict", f"models/{name}", "--file=validation.tsv", "--explain", f"--output=explained-{name}.jsonl"])
    main(["export", "models/matched", "onnx", "--format=onnx"])
    runs = {}
    for name, options in RUNS.items():
        save_half_a_run(options, f"half-runs/{name}")
        finetune(**options, output_dir="whole-run")
        runs[name] = {"options": options, "logits": logits_of("whole-run", graphs)}
        shutil.rmtree("whole-run")
    for name, options in STUDIES.items():
        compare(**options, output_dir=name)
    expected = {
        "texts": TEXTS,
        "pairs": PAIRS,
        "graphs": parsed,
        "fingerprints": {name: load_parser(name).fingerprint for name in parsed},
        "logits": {name: logits_of(f"models/{name}", graphs) for name in MODELS},
        "runs": runs,
        "studies": STUDIES,
    }
    Path("expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, tarfile.open(archive, "x:xz", preset=9) as tar:
        os.chdir(folder)  # so that every saved path is relative
        save_everything()
        for path in sorted(Path().iterdir()):
            tar.add(path)
