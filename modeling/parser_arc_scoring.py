"""From word states to arcs and labels: the biaffine parser above its encoder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_parser import BiaffineParserConfig
from .layers_biaffine import Biaffine
from .layers_node_inputs import masked_mean
from .parser_decoding import Parse, decode

NO_ARC = -1
_MAX_DISTANCE = 16
_MIN_PROBABILITY = 0.003  # smaller ones would be nearly all of a teacher's scores, and teach next to nothing


class ArcProbabilities(NamedTuple):
    """How likely a parser finds one sentence's labelled arcs. Words count from 1, and 0 is the root."""

    arcs: np.ndarray  # [arc, 3]: head, dependent, relation
    values: np.ndarray  # [arc]


def average_words(pieces: Tensor, word_ids: Tensor) -> Tensor:
    """Each word as the mean state of its wordpieces, with the root first: [batch, word, hidden]."""
    positions = torch.arange(int(word_ids.max()) + 1, device=word_ids.device)
    return masked_mean(pieces, word_ids[:, None, :] == positions[:, None])


class UncachedGelu(nn.Module):
    """oneDNN keeps a kernel for each shape of input, and over a corpus these fragment the heap by hundreds of MB."""

    def forward(self, states: Tensor) -> Tensor:
        if states.dim() == 2:  # packed tokens, which come in few shapes
            return functional.gelu(states)
        return functional.gelu(states.mT).mT  # PyTorch hands only contiguous tensors to oneDNN


class ArcScoring:
    """A mixin for two modules: the parser, and the scaffold, which scores arcs over the classifier's encoder."""

    config: BiaffineParserConfig

    def add_scorers(self, hidden_size: int) -> None:
        config = self.config
        self.dropout = nn.Dropout(config.head_dropout)
        self.arc_projection = _projection(hidden_size, config.arc_dim)
        self.label_projection = _projection(hidden_size, config.label_dim)
        self.arc_scorer = Biaffine(config.arc_dim or hidden_size)
        self.label_scorer = Biaffine(config.label_dim or hidden_size, len(config.relations))
        if config.surface_features:
            self.distance_scorer = nn.Linear(config.arc_dim or hidden_size, 2 * _MAX_DISTANCE + 1)

    def score_arcs(self, words: Tensor) -> Tensor:
        """[batch, word, hidden] → [batch, head, dependent]"""
        heads, dependents = self._project(self.arc_projection, words)
        arc_scores = self.arc_scorer.all_pairs(heads, dependents).float()
        if self.config.surface_features:
            # Each dependent also says how far away, and on which side, it expects a head.
            positions = torch.arange(words.shape[1], device=words.device)
            distances = (positions - positions[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
            by_distance = self.distance_scorer(dependents).gather(2, distances.expand(len(words), -1, -1)).mT
            arc_scores = arc_scores + by_distance * (positions > 0)[:, None]
        return arc_scores

    def loss(self, arc_scores: Tensor, words: Tensor, word_ids: Tensor, labels: Tensor) -> Tensor:
        """Per word: the arcs' cross-entropy, and the labels' on the wanted arcs alone.

        `labels` is [batch, head, dependent] with a relation's index or `NO_ARC`, or [batch, head, dependent, relation]
        with each labelled arc's probability.
        """
        possible = _possible_arcs(word_ids)
        wanted = labels.sum(dim=-1).clamp(max=1) if labels.is_floating_point() else (labels != NO_ARC).float()
        if self.config.structure == "tree":
            arc_loss = -(wanted * arc_scores.masked_fill(~possible, -1e9).log_softmax(dim=1))[wanted > 0].sum()
        else:
            arc_loss = functional.binary_cross_entropy_with_logits(
                arc_scores[possible], wanted[possible], reduction="sum"
            )
        arcs = wanted.nonzero()
        arcs = arcs[arcs[:, 1] > 0]  # a top has no label
        label_loss = functional.cross_entropy(
            self._score_labels(words, arcs).float(), labels[arcs.unbind(1)], reduction="sum"
        )
        return (arc_loss + label_loss) / word_ids.amax(dim=1).sum()

    def probabilities(self, arc_scores: Tensor, words: Tensor, word_ids: Tensor) -> list[ArcProbabilities]:
        """Of each sentence's likely arcs: P(arc) · P(relation | arc). A top's stands under relation 0."""
        possible = _possible_arcs(word_ids)
        arc_scores = arc_scores.masked_fill(~possible, -1e4)
        of_arcs = possible * (arc_scores.softmax(dim=1) if self.config.structure == "tree" else arc_scores.sigmoid())
        arcs = (of_arcs > _MIN_PROBABILITY).nonzero()
        of_labels = self._score_labels(words, arcs).softmax(dim=-1)
        of_labels[arcs[:, 1] == 0] = torch.eye(len(self.config.relations)).to(of_labels)[0]
        joint = (of_arcs[arcs.unbind(1)][:, None] * of_labels).cpu().numpy()
        which, relations = (joint > _MIN_PROBABILITY).nonzero()
        rows, heads, dependents = arcs.cpu().numpy()[which].T
        labelled, values = np.stack([heads, dependents, relations], axis=1).astype(np.int16), joint[which, relations]
        return [ArcProbabilities(labelled[rows == row], values[rows == row]) for row in range(len(words))]

    def decode(self, arc_scores: Tensor, words: Tensor, word_ids: Tensor) -> list[Parse]:
        def score_labels(arcs: np.ndarray) -> np.ndarray:
            return self._score_labels(words, torch.from_numpy(arcs).to(words.device)).detach().float().cpu().numpy()

        return decode(arc_scores.detach().cpu().numpy(), word_ids.amax(dim=1).tolist(), score_labels, self.config)

    def _score_labels(self, words: Tensor, arcs: Tensor) -> Tensor:
        heads, dependents = self._project(self.label_projection, words)
        row, head, dependent = arcs.unbind(1)
        return self.label_scorer(heads[row, head], dependents[row, dependent])

    def _project(self, projection: nn.Module | None, words: Tensor) -> Sequence[Tensor]:
        """The words as heads and as dependents."""
        return (words, words) if projection is None else self.dropout(projection(words)).chunk(2, dim=-1)


def _projection(hidden_size: int, width: int | None) -> nn.Module | None:
    return None if width is None else nn.Sequential(nn.Linear(hidden_size, 2 * width), UncachedGelu())


def _possible_arcs(word_ids: Tensor) -> Tensor:
    """[batch, head, dependent]: no padding, no loops, and nothing points at the root."""
    positions = torch.arange(int(word_ids.max()) + 1, device=word_ids.device)
    real = positions <= word_ids.amax(dim=1, keepdim=True)
    return real[:, :, None] & real[:, None, :] & (positions[:, None] != positions) & (positions > 0)
