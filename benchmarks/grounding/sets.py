"""The labelled answers. Each file is gzipped JSON Lines under the data folder.

A row of `grounding/` has `source`, `question` (or null), `summary`, `label` (1 if all of it is supported), `group` (the
same for rows of one source), `task`, and `spans` (the unsupported characters, or null). Repositories are on GitHub.

| file | from |
| --- | --- |
| grounding/ragtruth/{train,dev,test} | RAGTruth's answers in vectara/FaithJudge and gzxiong/RAGLens, split by source |
| grounding/wice | ryokamoi/wice, the dev claims against the whole cited page |
| grounding/expertqa | chaitanyamalaviya/ExpertQA, each claim against its citations |
| grounding/factcheck-gpt | yuxiaw/Factcheck-GPT, each claim against one passage |
| grounding/defacto | microsoft/DeFacto, with its corrected summary in `corrected` |
| grounding/summeval | the copy in neulab/BARTScore |
| grounding/factcg | derenlei/FactCG |
| grounding/fever | the copy in salesforce/DocNLI |
| grounding/begin | google/BEGIN-dataset, where 1 is "fully attributable" |
| grounding/lfqa | timchen0618/LFQA-Verification |
| grounding/attributionbench | OSU-NLP-Group/AttributionBench, its out-of-distribution test set |
| grounding/faithbench | vectara/FaithBench |

A row of `meaning/` has `sentence1` (the source), `sentence2` and `label`.

| file | from | more fields |
| --- | --- | --- |
| meaning/qags/{cnndm,xsum} | W4ngatang/qags: each sentence with the majority's label | `group`, the summary |
| meaning/falke/test | tagoyal/dae-factuality, resources/summary_pairs.json | `group`, the sentence |
| meaning/counterfactual_snli/train | acmi-lab/counterfactually-augmented-data, NLI | `group` |
| meaning/bump/task1 | dataminr-ai/BUMP | `pair` |
| meaning/summedits/test | salesforce/factualNLG | `domain` |
| meaning/vitaminc/test | TalSchuster/talschuster.github.io, static/vitaminc_real.zip | |
"""

import gzip
import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# Nothing is trained or chosen on these.
HELD_OUT = {
    "LFQA": "grounding/lfqa",
    "AttributionBench": "grounding/attributionbench",
    "FaithBench": "grounding/faithbench",
    "SummEdits": "meaning/summedits/test",
    "VitaminC": "meaning/vitaminc/test",
    "QAGS CNN/DM": "meaning/qags/cnndm",
    "QAGS XSum": "meaning/qags/xsum",
    "BUMP": "meaning/bump/task1",
}
_SUPPORTED = (1, "faithful", "SUPPORTS", "entailment")


def read_rows(data: Path, file: str) -> list[Row]:
    """All in the form of `grounding/`."""
    with gzip.open(data / f"{file}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    return [
        {"source": row.get("sentence1"), "summary": row.get("sentence2"), "question": None, "spans": None}
        | row
        | {"label": int(row["label"] in _SUPPORTED)}
        for row in rows
    ]
