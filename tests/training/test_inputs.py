"""Files as people have them, from the command's side: what is said, what is refused, and which flag settles it."""

import json

import pytest
from support import chain_graph, json_lines, make_model, write

from sift_hf import InputError, read_table
from sift_hf.commands import main
from sift_hf.modeling.graph import empty_graph


@pytest.fixture
def train_on(train, tmp_path, capsys):
    """Trains the baseline on one file, and gives the model's labels and what was printed."""

    def run(content, name="a.csv", **options):
        file = write(tmp_path / name, content)
        train(train_file=file, validation_file=file, sift_variant="baseline", max_steps=1, **options)
        return list(
            json.loads((tmp_path / "out/config.json").read_text())["id2label"].values()
        ), capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def single(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    for part in make_model(encoder, sift_variant="baseline", sentence_pair=False, text_columns=["text"]):
        part.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("options", [{}, {"streaming": True}], ids=str)
def test_unlabelled_rows_are_reported_or_skipped_and_counted(train_on, caplog, options):
    content = "text,label\na,yes\nb,-\nc,no\nd,N/A\ne,yes\n"
    with pytest.raises(InputError, match=r"(?s)row 2, .*'-'.*row 4, .*--skip_unlabelled .* 2 of 5"):
        train_on(content, **options)
    labels, printed = train_on(content, skip_unlabelled=True, **options)
    assert labels == ["no", "yes"] and "2 classes ('no' 1, 'yes' 2)" in printed
    assert "2 of 5 rows have no label" in caplog.text


def test_a_column_for_each_label(train_on):
    labels, printed = train_on("text,red,blue\na,0,0\nb,1,no\nc,TRUE,1\n", label_column_name="red,blue")
    assert labels == ["red", "blue"] and "lists of 2 classes ('red' 2, 'blue' 1)" in printed
    with pytest.raises(InputError, match="row 1, column 'blue': a column for one label holds 0 or 1"):
        train_on("text,red,blue\na,0,0.4\n", label_column_name=["red", "blue"], overwrite_output_dir=True)


def test_label_lists_between_commas(train_on):
    content = "text\tlabel\na\t27\nb\t4,27\nc\t0,18\n"
    with pytest.raises(InputError, match="'4,27' may be a list of classes or a number"):
        train_on(content, "a.tsv")
    assert train_on(content, "a.tsv", problem_type="multi_label_classification")[0] == ["0", "4", "18", "27"]


def test_a_second_text_is_not_dropped_in_silence(train_on):
    with pytest.raises(InputError, match="text,hypothesis"):
        train_on("text,hypothesis,label\na,b,yes\nc,d,no\n")


@pytest.mark.parametrize("content", ['"1","It rained."\n"2","It shone."\n', "pos,good\nneg,bad\npos,fine\n"])
def test_a_missing_header_is_noticed(train_on, content):
    with pytest.raises(InputError, match=r"header may be missing.*--column_names"):
        train_on(content)
    printed = train_on(content.encode("cp1251"), column_names="label,text", encoding="cp1251")[1]
    assert next(line for line in printed.splitlines() if line.startswith("train ")).split()[1] == str(
        content.count("\n")
    )


def test_empty_graphs_are_counted_and_all_empty_is_refused(train, tmp_path, caplog):
    rows = [{"text": "a b", "text_graph": empty_graph("chain"), "label": label} for label in "abab"]
    with pytest.raises(InputError, match="all 4 graphs are empty"):
        train(train_file=json_lines(tmp_path / "a.jsonl", rows), do_train=True)
    rows[0]["text_graph"] = chain_graph("a b")
    train(train_file=json_lines(tmp_path / "a.jsonl", rows), do_train=True, graph_dim=8)
    assert "3 of 4 graphs (75%) are empty" in caplog.text


def predict(model, file, *flags):
    output = file.with_name("out.jsonl")
    main(["predict", model, "--file", str(file), "--output", str(output), "--overwrite", *flags])
    return read_table(output)


def test_predict_loses_no_first_row_and_says_what_it_took(single, tmp_path, capsys):
    file = write(tmp_path / "a.csv", "The kettle was clean.\nThe lamp was old.\n")
    with pytest.raises(SystemExit, match="--column_names"):
        predict(single, file)
    assert len(predict(single, file, "--column_names", "text")) == 2
    predict(single, write(tmp_path / "b.csv", "id,label,source\n1,a,web\n"))
    assert "the texts are taken from 'source'" in capsys.readouterr().err


def test_a_txt_file_is_one_text_a_line_unless_its_header_names_the_texts(single, tmp_path):
    lines = ["one\ttwo", '"three\tfour', "", "a,b"]
    assert predict(single, write(tmp_path / "a.txt", "\n".join(lines)))["text"] == lines
    assert predict(single, write(tmp_path / "b.txt", "id\ttext\n1\ta\n"))["text"] == ["a"]


def test_no_control_character_reaches_the_terminal(train_on, tmp_path, capsys):
    hostile = "\x1b]0;x\x07\x9b2J\u202e"
    _, printed = train_on(f"b{hostile},label\na{hostile},x{hostile}\nb,y\n")
    main(["predict", str(tmp_path / "out"), "--file", str(tmp_path / "a.csv")])
    with pytest.raises(SystemExit) as refusal:
        main(["predict", str(tmp_path / "out"), "--file", str(tmp_path / f"{hostile}.csv")])
    shown = printed + capsys.readouterr().out + str(refusal.value)
    assert "a\\x1b]0;x\\x07" in shown and not set(shown) & set("\x1b\x07\x9b\u202e")
