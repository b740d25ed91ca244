"""The columns of a table of answers, and its cells as `check` takes them."""

import ast
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...modeling.errors import InputError, at, excerpt
from ...preprocessing.columns.access import match_column
from ...preprocessing.documents.document import Document
from ...preprocessing.documents.reading import as_document
from .source import Source, read_source

_SOURCES = "source document article retrieved_contexts retrieval_context context contexts passages".split()
_ANSWERS = "summary answer response claim actual_output output".split()
_QUESTIONS = "question user_input query input".split()
USUAL_COLUMNS = [(source, answer) for source in _SOURCES for answer in _ANSWERS]


def question_column(columns: Sequence[str], taken: Sequence[str]) -> str | None:
    others = [column for column in columns if column not in taken]
    return next(filter(None, (match_column(others, name) for name in _QUESTIONS)), None)


def read_row(row: Mapping[str, Any], columns: Sequence[str]) -> tuple[Source, Document, str | None]:
    """`columns` are the source's, the answer's and, if there is one, the question's."""
    source, answer, question = [*(row[column] for column in columns), None][:3]
    with at(f"column {columns[0]!r}"):
        passages = ["" if passage is None else passage for passage in _as_passages(source)]
        if not all(isinstance(passage, str | dict | list) for passage in passages):
            raise InputError(f"expected a text, got {excerpt(source)}")
        if not any(passage.strip() if isinstance(passage, str) else passage for passage in passages):
            raise InputError("the text is missing")
        source = read_source(passages)
    with at(f"column {columns[1]!r}"):
        is_number = isinstance(answer, int | float) and not isinstance(answer, bool)  # as "How many?" is answered
        if answer is None or not str(answer).strip():
            raise InputError("the text is missing")
        if not (isinstance(answer, str) or is_number):
            raise InputError(f"expected a text, got {excerpt(answer)}")
        return source, as_document(str(answer)), None if question is None else str(question)


def _as_passages(cell: Any) -> list[Any]:
    """CSV files, and columns of both texts and lists, hold a list as JSON or as Python prints it."""
    if isinstance(cell, str) and cell.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                if isinstance(items := parse(cell), list) and all(isinstance(one, str | dict | None) for one in items):
                    return items
    return cell if isinstance(cell, list) else [cell]
