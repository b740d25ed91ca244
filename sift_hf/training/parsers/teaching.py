"""Turn unlabelled text into lessons: sentences with a teacher's probability for each arc."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from datasets.fingerprint import Hasher
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from ...data.sources import read_text_table
from ...modeling.errors import InputError, at
from ...modeling.modeling_parser import BiaffineParser
from ...modeling.parser_arc_scoring import ArcProbabilities
from ...modeling.parser_words import split_sentences
from ...preprocessing.cache import cached_file
from ...preprocessing.columns.access import read_column
from ...preprocessing.columns.graphs import checked_texts
from .arguments import ParserArguments
from .examples import Lesson, letters
from .scores import Bank

logger = logging.getLogger(__name__)


_SENTENCES_IN_A_FILE = 5_000  # of the cache, and so the most work that an interruption loses


def read_unlabelled(args: ParserArguments) -> list[str]:
    texts: list[str] = []
    for path in map(Path, args.unlabelled_files or []):
        table, columns = read_text_table(path, args.text_column_names, args.encoding, args.column_names)
        with at(path):
            for column in columns:
                texts += checked_texts(read_column(table, column), column)
    return texts


def choose_sentences(texts: Iterable[str], scored: Iterable[Bank], max_words: int) -> list[list[str]]:
    """The texts' sentences as words: each once, and none that the student will be scored on."""
    scored_texts = [text for bank in scored for text, _ in bank]
    excluded = {_key(words) for text in scored_texts for words in [[text], *_sentences_of(text, max_words)]}
    found = [words for text in texts for words in _sentences_of(text, max_words)]
    distinct = dict.fromkeys(map(tuple, found))
    kept = [list(words) for words in distinct if _key(words) not in excluded]
    logger.info(
        "The teacher scores %d unlabelled sentences; %d more are repeats, and %d are in the banks to be scored.",
        len(kept),
        len(found) - len(distinct),
        len(distinct) - len(kept),
    )
    if not kept:
        raise InputError("--unlabelled_files hold no sentence to learn from, besides those in the banks to be scored")
    return kept


def _sentences_of(text: str, max_words: int) -> list[list[str]]:
    return [[text[start:end] for start, end in spans] for spans in split_sentences(text, max_words)]


def _key(words: Sequence[str]) -> str:
    return letters("".join(words)).casefold()


def teach(teacher: BiaffineParser, sentences: Sequence[list[str]], relations: Sequence[str]) -> list[Lesson]:
    """`relations` are the student's, and hold all of the teacher's."""
    student_ids = np.array([relations.index(relation) for relation in teacher.config.relations])
    lessons = []
    scored = tqdm(_cached_probabilities(teacher, sentences), "Asking the teacher", len(sentences), unit=" sentences")
    for words, probabilities in zip(sentences, scored, strict=True):
        probabilities.arcs[:, 2] = student_ids[probabilities.arcs[:, 2]]
        lessons.append(Lesson(words, probabilities))
    return lessons


def _cached_probabilities(teacher: BiaffineParser, sentences: Sequence[list[str]]) -> Iterator[ArcProbabilities]:
    folder = f"lessons/{teacher.fingerprint}"
    for first in range(0, len(sentences), _SENTENCES_IN_A_FILE):
        part = sentences[first : first + _SENTENCES_IN_A_FILE]
        path = cached_file(
            f"{folder}/{Hasher.hash(repr(part))}.safetensors", partial(_write_probabilities, teacher, part)
        )
        stored = load_file(path)
        borders = stored["counts"].cumsum()[:-1]
        yield from map(ArcProbabilities, np.split(stored["arcs"], borders), np.split(stored["values"], borders))


def _write_probabilities(teacher: BiaffineParser, sentences: Sequence[list[str]], path: Path) -> None:
    arcs, values = zip(*teacher.weigh_arcs(sentences), strict=True)
    counts = np.array([len(found) for found in values])
    save_file({"arcs": np.concatenate(arcs), "values": np.concatenate(values), "counts": counts}, path)
