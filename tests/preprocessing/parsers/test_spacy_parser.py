import pytest
import spacy
from spacy.training import Example
from support import anchored, triples

from sift_hf import InputError, load_parser


def test_a_trained_pipeline_gives_trees(tmp_path):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    examples = [
        Example.from_dict(nlp.make_doc("Dogs chase cats"), {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "dobj"]})
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)

    plain, spaced, empty = load_parser(f"spacy:{tmp_path}")(["Dogs chase cats", " Dogs \n chase", ""])
    assert (triples(plain), plain["tops"]) == ({("chase", "nsubj", "Dogs"), ("chase", "dobj", "cats")}, [1])
    assert anchored(" Dogs \n chase", spaced) == [("Dogs", "Dogs"), ("chase", "chase")]
    assert empty["starts"] == []


@pytest.mark.parametrize(
    ("name", "message"), [("blank:en", "no dependency parser"), ("no_such", "spacy download no_such")]
)
def test_unusable_pipelines_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        load_parser(f"spacy:{name}")
