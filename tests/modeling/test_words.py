import pytest
from hypothesis import given
from hypothesis import strategies as st

from sift_hf.modeling.parser_words import split_sentences, split_words


def words(text):
    return " ".join(text[start:end] for start, end in split_words(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Smith's York-based firm can't pay $1,000.50.", "Mr. Smith 's York-based firm ca n't pay $ 1,000.50 ."),
        ("“It’s 5%--or less,” they said...", "“ It ’s 5 % -- or less , ” they said ..."),
        ("it does n't work , -lrb- really -rrb- .", "it does n't work , -lrb- really -rrb- ."),
        ("See https://a.org/x?y=1, or mail a.b@c.com.", "See https://a.org/x?y=1 , or mail a.b@c.com ."),
        ("The U.S. cannot say no.", "The U.S. can not say no ."),
        ("Great 👍🏽!", "Great 👍🏽 !"),
    ],
)
def test_words_follow_the_treebank(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee left at 5 p.m. on Monday.", "Why?", "Nobody knows."],
        ['He said "Stop."', '"No," she said.'],
        ["it 's dull .", "do n't go ."],
        ["He joined Acme Inc.", "The shares rose."],
        ["A heading", "Its text"],
    ],
)
def test_sentences(sentences):
    text = (" " if sentences[0][-1] in '."' else "\n\n").join(sentences)
    assert [text[found[0][0] : found[-1][1]] for found in split_sentences(text)] == sentences


@given(st.text() | st.text("ab AB.,'’\"n t-1\n😀"), st.integers(1, 9))
def test_every_character_is_in_one_word_and_every_word_in_one_sentence(text, limit):
    spans, sentences = split_words(text), split_sentences(text, limit)
    assert "".join(words(text).split()) == "".join(text.split())
    assert [span for sentence in sentences for span in sentence] == spans == sorted(spans)
    assert all(1 <= len(sentence) <= limit for sentence in sentences)


def test_each_flag_is_a_word():
    text = "🇫🇷🇩🇪\ufe0f🇯🇵🇺"
    assert [text[start:end] for start, end in split_words(text)] == ["🇫🇷", "🇩🇪\ufe0f", "🇯🇵", "🇺"]
