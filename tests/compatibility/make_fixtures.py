"""Save one of everything that a release writes, tiny, as an archive for `test_released_formats.py`.

Run it with the release installed, and never again for an archive that is committed:

    python tests/compatibility/make_fixtures.py tests/compatibility/release-3.tar.xz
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

from sift_hf import compare, finetune, load_model, load_parser, read_table
from sift_hf.commands import main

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
# Pairs that call on every family of evidence, and on every word list behind them.
EDITS = [
    ("Pay within thirty (30) days.", "Pay within 60 days."),
    ("The cable is 2 km long and costs $5 a metre.", "The cable is 2,000 m long and costs 500 cents per metre."),
    ("It draws 5 mW at 20 °C.", "It draws 5 MW at 68 degrees Fahrenheit."),
    ("Half of the two dozen came third.", "Twelve of the 24 came 3rd."),
    ("Rent is due on 1 May 2024, a Wednesday.", "Rent is due on June 1st, 2024, a Saturday."),
    ("The tenant shall heat the flat.", "The lessee may warm the apartment."),
    ("We never share data unless you agree.", "We don't share data if you agree."),
    ("All workers and their children must register.", "Some employees or their child should sign up."),
    ("Deliver at least 10% prior to noon.", "Deliver no more than ten percent after noon."),
    ("The buyer bought the colour printers.", "The seller sold the color printer."),
    ("Prices rose quickly, which was unlawful.", "Prices will fall slowly, which is lawful."),
    ("The World Health Organization thanked Dr. Smith.", "Mr. Jones was thanked by the WHO."),
    ("Ann paid Bob 5 euros and Eve 7.", "Bob paid Ann €7 and Eve 5."),
    ("She cannot go, because he has written it.", "He can't go, although she is writing it."),
    ("The mice were bigger than the geese.", "The mouse was smaller than the goose."),
    ("We begin the analysis, e.g. of harmful costs.", "We start to analyze harmless costs, for example."),
]
ON_EDITS = {"train_file": "edits.jsonl", "validation_file": "edits.jsonl", "parser": "parser"}
JUDGE = {"sift_variant": "judge", "nli_encoder": "nli", "sentence_encoder": "bert", "model_name_or_path": "nli"}
OF_EDITS = {"judge": JUDGE | ON_EDITS, "matcher-of-edits": {"sift_variant": "matcher", **ON_EDITS}}
MODELS |= OF_EDITS
EXPORTS = {
    "judge-onnx": ["models/judge"],
    "judge-int8": ["models/judge", "--precision=int8"],
    "matcher-onnx": ["models/matcher-of-edits"],
}
OLD, NEW = (" ".join(texts) for texts in zip(*EDITS[:8], strict=True))
# The command that writes each result file.
RESULTS = {
    "diff.json": ["diff", "old.txt", "new.txt", "--output"],
    "diff-to-label.csv": ["diff", "old.txt", "new.txt", "--to_label"],
    "check.json": ["check", "old.txt", "new.txt", "--output"],
    **{
        f"checked.{kind}": ["check", "--file=answers.jsonl", "--output"] for kind in ("jsonl", "csv", "xlsx", "parquet")
    },
    **{f"duplicates.{kind}": ["duplicates", "questions.txt", "--output"] for kind in ("jsonl", "csv")},
    "groups.csv": ["duplicates", "questions.txt", "--groups", "--output"],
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
    "study-of-ready-models": {
        "train_file": "edits.jsonl",
        "systems": ["same-meaning", "tuned=--model_name_or_path supported"],
        "folds": 2,
        "seeds": [1],
    },
}


def save_tables():
    for split, count in (("train", 32), ("validation", 8)):
        write_pairs(Path(), split, count)
    rows = read_table("train.tsv").to_list()
    json_lines(Path("copies.jsonl"), rows[:12] * 3)
    others = [{"score": index % 2 + 0.5, "tags": [row["label"], "any"]} for index, row in enumerate(rows)]
    json_lines(Path("labels.jsonl"), map(dict.__or__, rows, others))
    labelled = [(*pair, "changed") for pair in EDITS] + [(first, first, "same") for first, _ in EDITS]
    json_lines(
        Path("edits.jsonl"), [dict(zip(("premise", "hypothesis", "label"), row, strict=True)) for row in labelled]
    )
    json_lines(Path("answers.jsonl"), [{"contexts": [OLD, "Keep it."], "answer": answer} for answer in EDITS[0]])
    Path("old.txt").write_text(OLD, encoding="utf-8")
    Path("new.txt").write_text(NEW, encoding="utf-8")
    Path("questions.txt").write_text("How do I reset my password?\nIs it raining?\nHow can I reset my password?\n")


def save_encoders():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8, "max_position_embeddings": 66}
    config = RobertaConfig.from_pretrained(make_encoder("encoder"), initializer_range=0.3, **sizes)
    RobertaForMaskedLM(config).save_pretrained("encoder")
    AutoTokenizer.from_pretrained("encoder").save_pretrained("encoder")
    small = {"hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8}
    with patch.dict("support.TINY", small):
        make_other_encoder("bert", "bert")
        make_other_encoder("classifier", "bert", AutoModelForSequenceClassification)
        labels = {0: "contradiction", 1: "entailment", 2: "neutral"}
        make_other_encoder("nli", "roberta", AutoModelForSequenceClassification, id2label=labels)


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
    for name, (model, *options) in EXPORTS.items():
        main(["export", model, name, "--format=onnx", *options])
    for name, command in RESULTS.items():
        main([*command, f"results/{name}"])
    predicting = [*(f"models/{name}" for name in OF_EDITS), *EXPORTS, "same-meaning", "supported"]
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
        "edits": EDITS,
        "probabilities": {
            name: load_model(name).predict_proba(*zip(*EDITS, strict=True)).tolist() for name in predicting
        },
        "results": RESULTS,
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
