"""Small Word and PDF files, and one generated document in every format."""

import csv
import json
import textwrap
import zipfile
from html import escape

from fpdf import FPDF

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def item(content, level=0, numbering=1):
    return paragraph(content, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{numbering}"/></w:numPr>')


def table(rows):
    cells = (
        "".join(f"<w:tc>{cell if cell.startswith('<') else paragraph(cell)}</w:tc>" for cell in row) for row in rows
    )
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def levels(*formats):
    """A list's definition, from each level's (format, text)."""
    defined = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for level, (style, text) in enumerate(formats)
    )
    instance = '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    return f'<w:abstractNum w:abstractNumId="0">{defined}</w:abstractNum>{instance}'


def write_docx(path, body, files=(), **parts):
    """A part's id in a reference is its name, and so is that of one of the `files`."""
    files = dict(files)
    parts.setdefault("numbering", levels(("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")))
    section = "".join(
        f'<w:{name}Reference w:type="default" r:id="{name}"/>' for name in ("header", "footer") if name in parts
    )
    targets = {name: f"{name}.xml" for name in parts} | {name: name for name in files}
    relations = "".join(
        f'<Relationship Id="{name}" Type="x/{name}" Target="{file}"/>' for name, file in targets.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {"document": f"<w:body>{body}<w:sectPr>{section}</w:sectPr></w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{content}</w:{name}>")
        for name, content in files.items():
            archive.writestr(f"word/{name}", content)
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{relations}</Relationships>")
    return path


def new_pdf(header="", footer="", size=(150, 110)):
    class Paged(FPDF):
        def header(self):
            self.set_font("helvetica", size=10)
            if header:
                self.cell(h=8, text=header, new_x="LMARGIN", new_y="NEXT")

        def footer(self):
            self.set_font("helvetica", size=10)
            self.set_y(-10)
            self.cell(text=f"{footer} - {self.page_no()} -")

    pdf = Paged(format=size)
    pdf.add_page()
    return pdf


WORDS = (
    "tenant landlord pays repairs roof garden notice deposit heating boiler the of and shall not weekly keys".split()
)
KINDS = ("heading", "paragraph", "paragraph", "list", "table", "code", "note")


def generate(random):
    """Blocks, each a kind and its rows of cells. A cell is a list of words, so that one can be changed in place."""

    def words(least, most):
        found = [random.choice([*WORDS, str(random.randint(2, 999))]) for _ in range(random.randint(least, most))]
        return [random.choice(WORDS).title(), *found, random.choice(WORDS)]

    blocks = [("header", [[words(1, 2)]]), ("paragraph", [[words(5, 40)]])]
    for kind in random.choices(KINDS, k=random.randint(5, 14)):
        rows = random.randint(2, 4) if kind in ("list", "table", "code") else 1
        size = {"paragraph": (5, 50), "list": (2, 20), "note": (3, 9)}.get(kind, (0, 3))
        blocks.append((kind, [[words(*size) for _ in range(3 if kind == "table" else 1)] for _ in range(rows)]))
    return [*blocks, ("paragraph", [[words(5, 20)]]), ("footer", [[words(1, 2)]])]


def save(blocks, path):
    texts = [
        (kind, [[" ".join(cell) + "." * (kind in ("paragraph", "list", "note")) for cell in row] for row in rows])
        for kind, rows in blocks
    ]
    written = WRITERS[path.suffix](texts, path)
    if isinstance(written, str):
        path.write_text(written, encoding="utf-8")
    return path


def _plain(blocks, _):
    def block(kind, rows):
        lines = [
            f"{number}. {row[0]}" if kind == "list" else " | ".join(row) for number, row in enumerate(rows, start=1)
        ]
        return "\n".join(line if kind == "table" else textwrap.fill(line, 70) for line in lines)

    return "\n\n".join(block(*one) for one in blocks)


def _markdown(blocks, _):
    parts = [f"---\ntitle: {blocks[0][1][0][0]}\n---"]
    for number, (kind, rows) in enumerate(blocks[1:]):
        first, lines = rows[0][0], [row[0] for row in rows]
        parts.append(
            {
                "heading": f"## {first}",
                "list": "<!-- -->\n\n" + "\n".join(f"1. {line}" for line in lines),
                "table": "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["-"] * 3, *rows[1:]]),
                "code": "\n".join(["```", *lines, "```"]),
                "note": f"See this.[^{number}]\n\n[^{number}]: {first}",
            }.get(kind, first.replace("roof", "**roof**").replace("keys", "[keys](https://keys.example)"))
        )
    return "\n\n".join(parts)


def _html(blocks, _):
    parts = []
    for number, (kind, rows) in enumerate(blocks):
        first = rows[0][0]
        parts.append(
            {
                "header": f"<title>{first}</title>",
                "heading": f"<h2>{first}</h2>",
                "list": f"<ol>{''.join(f'<li>{row[0]}' for row in rows)}</ol>",
                "table": f"<table>{''.join('<tr><td>' + '<td>'.join(row) for row in rows)}</table>",
                "code": "<pre>" + "\n".join(row[0] for row in rows) + "</pre>",
                "note": f'<p>See this.<sup><a href="#n{number}">1</a></sup></p><aside id="n{number}">{first}</aside>',
            }.get(kind, f"<p>{first.replace('roof', '<b>ro</b>of')}")
        )
    return "\n".join(parts)


def _word(blocks, path):
    body, parts = "", {"footnotes": "", "comments": ""}
    for number, (kind, rows) in enumerate(blocks):
        first = rows[0][0]
        if kind in ("header", "footer"):
            parts[kind] = paragraph(first)
        elif kind == "note":
            name = "footnote" if number % 2 else "comment"
            parts[f"{name}s"] += f'<w:{name} w:id="{number}">{paragraph(first)}</w:{name}>'
            body += paragraph(run("See this.") + f'<w:r><w:{name}Reference w:id="{number}"/></w:r>')
        elif kind == "code":
            boxed = "".join(paragraph(row[0]) for row in rows)
            body += paragraph(f"<w:r><w:pict><w:txbxContent>{boxed}</w:txbxContent></w:pict></w:r>")
        else:
            body += {
                "heading": paragraph(first, '<w:pStyle w:val="Heading1"/>'),
                "list": "".join(item(row[0]) for row in rows),
                "table": table(rows),
            }.get(
                kind,
                paragraph(
                    f'<w:fldSimple w:instr="REF x">{run(first[:9])}</w:fldSimple><w:ins>{run(first[9:])}</w:ins>'
                ),
            )
    write_docx(path, body, **parts)


def _pdf(blocks, path):
    pdf = new_pdf(blocks[0][1][0][0], blocks[-1][1][0][0])
    for kind, rows in blocks[1:-1]:
        pdf.set_font("helvetica", size=14 if kind == "heading" else 10)
        if kind == "table":
            with pdf.table(first_row_as_headings=False, text_align="LEFT", line_height=4.5, padding=1) as drawn:
                for row in rows:
                    drawn.row(row)
        else:
            for number, [text] in enumerate(rows, start=1):
                pdf.multi_cell(0, 5, f"{number}. {text}" if kind == "list" else text, align="L", new_x="LMARGIN")
        pdf.ln(3)
    pdf.output(path)


def _json(blocks, _):
    return json.dumps(
        [{"kind": kind, "rows": [dict(zip("abc", row, strict=False)) for row in rows]} for kind, rows in blocks]
    )


def _csv(blocks, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list("abc"), *([*row, "", ""][:3] for _, rows in blocks for row in rows)])


WRITERS = {".txt": _plain, ".md": _markdown, ".html": _html, ".docx": _word, ".pdf": _pdf, ".json": _json, ".csv": _csv}
