import random

from hypothesis import given
from hypothesis import strategies as st

from sift_hf.modeling.judge_inputs import MAX_WINDOWS, pair_windows, text_windows

tokens = st.lists(st.integers(0, 20), max_size=120)


def covered(spans):
    return {place for span in spans for place in range(span.start, span.stop)}


@given(tokens, st.integers(2, 40))
def test_a_text_is_read_whole_and_once(text, room):
    spans, is_cut = text_windows(text, room)
    assert spans and not is_cut and all(len(text[span]) <= room for span in spans)
    assert [token for span in spans for token in text[span]] == text


@given(tokens, tokens, st.integers(16, 80))
def test_windows_fit_and_swap_with_the_texts(first, second, room):
    windows, is_cut = pair_windows(first, second, room)
    assert windows and all(len(first[one]) + len(second[other]) <= room for one, other in windows)
    assert pair_windows(second, first, room) == ([window[::-1] for window in windows], is_cut)


@given(st.sets(st.integers(0, 999), min_size=1, max_size=8), st.integers(0, 9))
def test_every_difference_is_read_and_little_else(places, seed):
    generator = random.Random(seed)
    old = [generator.randrange(1000) for _ in range(1000)]
    edits = {place: [-1] * generator.randrange(4) for place in places}
    new = [token for place, kept in enumerate(old) for token in edits.get(place, [kept])]
    windows, is_cut = pair_windows(old, new, 100)
    assert not is_cut and len(windows) <= len(places)
    assert {place for place, token in enumerate(new) if token == -1} <= covered(other for _, other in windows)
    assert all(old[one] != new[other] for one, other in windows)
    assert {old[place] for place in places} <= {old[place] for place in covered(one for one, _ in windows)}


def test_both_sides_of_a_window_start_and_end_together():
    old = list(range(1000))
    new = [*old[:100], -1, -1, -1, *old[100:700], *old[705:]]
    windows, _ = pair_windows(old, new, 100)
    assert len(windows) == 2
    assert all((old[one][0], old[one][-1]) == (new[other][0], new[other][-1]) for one, other in windows)


def test_a_claim_meets_every_part_of_its_source():
    windows, is_cut = pair_windows(list(range(500)), [7, 8, 9], 53)
    assert not is_cut and all(claim == slice(0, 3) for _, claim in windows)
    for start in range(475):
        assert any(source.start <= start and start + 25 <= source.stop for source, _ in windows)


def test_what_is_too_long_says_so_and_keeps_the_part_that_is_most_like_the_claim():
    source = list(range(10_000))
    windows, is_cut = pair_windows(source, [9000, 9001], 50)
    assert is_cut and len(windows) == MAX_WINDOWS and {9000, 9001} <= set(source[windows[0][0]])
    assert pair_windows(source, [-token for token in source], 50)[1] and text_windows(source, 50)[1]
