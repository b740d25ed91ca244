"""`sift-hf diff`: what changed in meaning between two texts or documents."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..inference.ready import SAME_MEANING
from ..modeling.errors import InputError, visible
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.documents.document import Document
from ..preprocessing.documents.reading import as_document, read_document
from ..preprocessing.output import write_json
from ..preprocessing.text_files import file_suffix
from ..tasks.diff.diff import OUTPUT_SUFFIXES, Diff, diff
from ..tasks.reports import output_has_colour
from ._arguments import ReportArguments, texts_or_files


@dataclass
class DiffArguments(ReportArguments):
    old: str = positional(
        "A text, or a text, Markdown, HTML, Word, PDF, JSON or CSV file; - is standard input.", metavar="OLD"
    )
    new: str = positional("Its new version.", metavar="NEW")
    model: str = option(SAME_MEANING, f"A model of your own, or none for no download. Default: {SAME_MEANING}.")
    all: bool = switch("List the rewordings too, and shorten nothing.")
    show: str = option("passages", "Default: passages.", choices=["passages", "edges"])
    parser: list[str] | None = option(None, "For the edges, as in training. Default: dm.")

    def __post_init__(self) -> None:
        self.check_output(OUTPUT_SUFFIXES, [self.old, self.new, *(self.parser or ())])
        if self.show == "edges" and self.suffix in (".html", ".md", ".docx"):
            raise UsageError("the edges go to .svg or .json")


def main(argv: Sequence[str]) -> None:
    args = parse_command(DiffArguments, argv, "sift-hf diff", __doc__)
    old, new = _read(texts_or_files([args.old, args.new], args.literal), args.encoding)
    model = None if args.model == "none" else args.model
    result = diff(old, new, model=model, parser=args.parser, **args.running)
    if args.show == "edges":
        _show_edges(result, args)
    elif args.output:
        result.save(args.output)
        print(visible(f"{'' if args.suffix == '.svg' else result.summary} It is in {args.output}.".lstrip()))
    elif args.json:
        json.dump(result.as_dict(), sys.stdout, indent=2)
        print()
    else:
        print(result.as_text(output_has_colour(), args.all))
    if args.to_label:
        args.write_pairs(result.judged_pairs, ("same", "changed"))
    args.exit_if(args.exit_code and result.has_changes)


def _read(versions: list[str | Path], encoding: str | None) -> list[Document]:
    old, new = versions
    if isinstance(old, Path) and isinstance(new, Path):
        documents = [read_document(path, encoding, file_suffix(old) or file_suffix(new)) for path in (old, new)]
        are_files = old.is_file() or new.is_file()
    elif isinstance(old, str) and isinstance(new, str):
        documents, are_files = [as_document(old), as_document(new)], False
    else:
        file, other = (old, new) if isinstance(old, Path) else (new, old)
        raise InputError(f"{file} is a file, and there is no file {other!r}: give two files, or two texts")
    if not are_files and not any(document.text.strip() for document in documents):
        raise InputError("both versions are empty, as when the commands that should give them have failed")
    return documents


def _show_edges(result: Diff, args: DiffArguments) -> None:
    if args.output is None:
        print(json.dumps(result.edges, indent=2) if args.json else result.edge_diff)
    elif args.suffix == ".svg":
        result.save(args.output)
    else:
        write_json(args.output, result.edges)
