from itertools import product

import numpy as np
import pytest

from sift_hf.modeling.parser_decoding import best_tree


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = heads[word - 1] if word else 0
        return word == 0

    return list(heads).count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))


@pytest.mark.parametrize("length", range(1, 6))
def test_equals_brute_force(length):
    trees = np.array(list(filter(is_tree, product(range(length + 1), repeat=length))))
    words, generator = np.arange(1, length + 1), np.random.default_rng(length)
    for trial in range(100):
        scores = generator.normal(size=(length + 1, length + 1)).round(trial % 3)  # with ties
        scores[0] += trial % 4  # a root that tempts several words
        heads = best_tree(scores)
        assert is_tree(heads)
        assert scores[heads, words].sum() == pytest.approx(scores[trees, words].sum(axis=1).max())
