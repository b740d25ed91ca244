import json
import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import flags, needs_onednn, triples, write, write_bank
from transformers import Trainer

from sift_hf import load_parser, read_graphs
from sift_hf.commands import main
from sift_hf.modeling.modeling_parser import BiaffineParser
from sift_hf.modeling.parser_arc_scoring import ArcProbabilities
from sift_hf.training.parsers import teaching
from sift_hf.training.parsers.examples import BankSentence, Lesson, ParserCollator
from sift_hf.training.parsers.teaching import choose_sentences, teach

FAST = flags(batch_tokens=100, learning_rate=3e-3, head_learning_rate=1e-2, disable_tqdm=True)
WORDS = ["The", "judge", "warned", "the", "actor", "."]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teaching")
    texts = [text for text, _ in read_graphs(write_bank(folder / "train.conllu", 60))]
    write_bank(folder / "test.conllu", 5)
    write(folder / "texts.txt", "\n".join(texts))
    return folder


@pytest.fixture(scope="module")
def small(encoder):
    return flags(encoder=encoder, arc_dim=16, label_dim=16)


@pytest.fixture(scope="module")
def teachers(files, small):
    for structure in ("tree", "graph"):
        options = flags(train_files=files / "train.conllu", structure=structure, output_dir=files / structure)
        main(["train-parser", *FAST, *small, *options, "--max_steps=120"])
    return {structure: files / structure for structure in ("tree", "graph")}


@pytest.fixture
def command(files, teachers, tmp_path):
    options = flags(teacher=teachers["tree"], unlabelled_files=files / "texts.txt", output_dir=tmp_path / "out")
    return ["train-parser", *FAST, *options, "--max_steps=1"]


@pytest.mark.parametrize(("structure", "metric"), [("tree", "las"), ("graph", "labelled_f1")])
@pytest.mark.slow
def test_a_student_learns_from_unlabelled_text_alone(
    command, small, files, teachers, tmp_path, caplog, structure, metric
):
    main([*command, *small, *flags(teacher=teachers[structure], test_files=files / "test.conllu", max_steps=120)])
    assert "5 are in the banks to be scored" in caplog.text
    [scores] = json.loads((tmp_path / "out/scores.json").read_text())["scores"].values()
    assert scores[metric] > 95
    [graph] = load_parser(tmp_path / "out")(["The judge warned the actor."])
    assert {("warned", "nsubj", "judge"), ("warned", "obj", "actor")} < triples(graph)
    assert graph["tops"] == [2]
    card = (tmp_path / "out/README.md").read_text()
    assert f"| teacher | {structure} |" in card
    assert "| unlabelled text | texts.txt |" in card


@pytest.mark.slow
def test_a_student_has_the_relations_of_its_banks_and_its_teacher(command, small, files, tmp_path):
    bank = write(tmp_path / "other.conllu", (files / "train.conllu").read_text().replace("\tobj\t", "\tagent\t"))
    main([*command, *small, *flags(train_files=bank)])
    assert {"agent", "obj"} < set(load_parser(tmp_path / "out").config.relations)


def test_lessons_number_relations_as_the_student_does(teachers):
    teacher = load_parser(teachers["tree"])
    relations = ["new", *reversed(teacher.config.relations)]
    [(_, (arcs, values))] = teach(teacher, [WORDS], relations)
    likely = {(head - 1, word - 1, relations[label]) for head, word, label in arcs[values > 0.5].tolist() if head}
    assert likely == set(teacher.parse_words([WORDS])[0].edges)


def test_the_probabilities_of_a_words_heads_in_a_tree_add_up_to_one(teachers):
    for arcs, values in load_parser(teachers["tree"]).weigh_arcs([WORDS, ["actor", "the", "warned"]]):
        assert np.bincount(arcs[:, 1], values)[1:] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("structure", ["tree", "graph"])
def test_a_certain_lesson_costs_what_its_graph_does(teachers, structure):
    parser = load_parser(teachers[structure])
    collate, obj = ParserCollator(parser.word_encoder, parser.config.relations), parser.config.relations.index("obj")
    other = BankSentence(WORDS, [(2, 1, "nsubj")], [2])
    gold = BankSentence(["actor", "warned"], [(0, 1, "obj")], [0])
    lesson = Lesson(gold.words, ArcProbabilities(np.array([[1, 2, obj], [0, 1, 0]]), np.ones(2, dtype=np.float32)))
    torch.testing.assert_close(parser(**collate([[other, lesson]])).loss, parser(**collate([[other, gold]])).loss)


def test_a_lesson_that_loses_its_stop_loses_the_stops_arcs(dm, monkeypatch):
    monkeypatch.setattr("random.random", lambda: 0.0)
    collate = ParserCollator(dm.word_encoder, ["ARG1"], careless=True)
    for probability, size in ((0.25, 3), (0.75, 4)):
        lesson = Lesson(
            ["Dogs", "bark", "."], ArcProbabilities(np.array([[2, 1, 0], [2, 3, 0]]), np.array([1, probability]))
        )
        labels = collate([[lesson]])["labels"]
        assert labels.shape == (1, size, size, 1)
        assert labels.sum() == (1 if size == 3 else 1.75)


def test_scored_sentences_are_kept_out_however_they_are_spelt(caplog):
    caplog.set_level("INFO", "sift_hf")
    bank = [("“Dogs bark.” Cats don't.", None), ("Birds sing.", None)]
    texts = ["Fish swim. Dogs bark .", "BIRDS SING", "Fish  swim.", "", "Cats don’t."]
    assert choose_sentences(texts, [bank], 120) == [["Fish", "swim", "."]]
    assert "1 more are repeats, and 3 are in the banks" in caplog.text


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), min_size=1, max_size=7))
@pytest.mark.slow
def test_cached_lessons_are_the_teachers_scores(teachers, sentences):
    teacher = load_parser(teachers["graph"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teaching, "_SENTENCES_IN_A_FILE", 3)
        lessons = teach(teacher, sentences, teacher.config.relations)
    collate = ParserCollator(teacher.word_encoder, teacher.config.relations)
    direct = list(map(Lesson, sentences, teacher.weigh_arcs(sentences)))
    torch.testing.assert_close(collate([lessons])["labels"], collate([direct])["labels"], atol=0.004, rtol=0)


def test_a_resumed_run_asks_the_teacher_nothing_and_refuses_other_text(command, small, tmp_path, monkeypatch):
    steps, step = [], Trainer.training_step

    def record(trainer, *args):
        steps.append(trainer.state.global_step)
        if steps == [0, 1, 2]:
            raise KeyboardInterrupt
        return step(trainer, *args)

    monkeypatch.setattr(Trainer, "training_step", record)
    texts = write(tmp_path / "mine.csv", "id,review\n1,The judge warned the actor.\n")
    command += [*small, *flags(unlabelled_files=texts, text_column_names="review", max_steps=3, save_steps=2)]
    with pytest.raises(SystemExit):
        main(command)
    write(texts, "id,review\n1,The actor warned the judge.\n")
    with pytest.raises(SystemExit, match="another unlabelled sentences' content"):
        main(command)
    write(texts, "id,review\n1,The judge warned the actor.\n")
    monkeypatch.delattr(BiaffineParser, "weigh_arcs")
    main(command)
    assert steps == [0, 1, 2, 2]


@needs_onednn
def test_each_precision_of_a_teacher_has_its_own_lessons(command, small, tmp_path, monkeypatch):
    asked, weigh = [], BiaffineParser.weigh_arcs
    monkeypatch.setattr(BiaffineParser, "weigh_arcs", lambda *args: asked.append(args[0].precision) or weigh(*args))
    command += [*small, *flags(unlabelled_files=write(tmp_path / "mine.txt", "The actor thanked the heron.\n"))]
    for precision in ("float32", "int8"):
        main([*command, *flags(teacher_precision=precision, output_dir=tmp_path / precision)])
    assert [precision and precision.name for precision in asked] == [None, "int8"]


def test_training_can_start_from_a_parsers_weights(command, teachers, tmp_path):
    main([*command, *flags(start_from=teachers["tree"], learning_rate=0, head_learning_rate=0)])
    assert load_parser(tmp_path / "out").fingerprint == load_parser(teachers["tree"]).fingerprint


@pytest.mark.slow
def test_the_bundled_parser_can_be_trained_further(command, dm, tmp_path):
    main([*command, *flags(teacher="dm", start_from="dm", learning_rate=1e-5, head_learning_rate=1e-5, max_steps=2)])
    student = load_parser(tmp_path / "out")
    assert student.fingerprint != dm.fingerprint
    assert triples(student(["Dogs chase cats."])[0]) == {("chase", "ARG1", "Dogs"), ("chase", "ARG2", "cats")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher": ""}, "--teacher and --unlabelled_files go together"),
        ({"teacher": "amrlib"}, "--teacher takes dm or a parser from"),
        ({"teacher": "bank.conllu"}, "--teacher takes dm or a parser from"),
        ({"teacher": "dm", "train_files": "bank.conllu", "structure": "tree"}, "--teacher gives dm graphs, and this"),
        ({"start_from": "dm"}, "--start_from gives dm graphs, and this run trains on ud trees"),
        ({"start_from": "dm", "arc_dim": 8}, "--arc_dim is for a new parser"),
        ({"start_from": "student", "train_files": "bank.conllu"}, "lacks ['agent']"),
        ({"unlabelled_files": "absent.txt"}, "absent.txt"),
        ({"unlabelled_files": "gap.jsonl"}, "gap.jsonl, row 2, column 'text': the text is missing"),
        ({"unlabelled_files": "blank.jsonl", "start_from": "student"}, "hold no sentence to learn from"),
    ],
)
def test_bad_input_is_named(command, files, teachers, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "student").symlink_to(teachers["tree"])
    write(tmp_path / "bank.conllu", (files / "train.conllu").read_text().replace("\tobj\t", "\tagent\t"))
    write(tmp_path / "gap.jsonl", '{"text": "Dogs bark."}\n{"text": null}\n')
    write(tmp_path / "blank.jsonl", '{"text": " "}\n')
    with pytest.raises(SystemExit, match=re.escape(message)):
        main([*command, *flags(**options)])
    assert not (tmp_path / "out").exists()
