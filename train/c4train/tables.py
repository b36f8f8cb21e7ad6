"""How a report shows itself: as text, HTML, Markdown, LaTeX, CSV or a data frame. A user's text stays text in each."""

import csv
import html
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

from rich.cells import cell_len

from c4env.player.source import Source

if TYPE_CHECKING:
    import pandas

SCORE_LEGEND = (
    "Solver scores are for the side to move, with perfect play: above 0 is a win,\n"
    "0 a draw and below 0 a loss. The further from 0, the sooner the game ends."
)
_WIDTH = 80
_MOST_NAMED = 5
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 56em; margin: 1em }}
table {{ border-collapse: collapse; margin: 1em 0 }} td, th {{ padding: .2em .7em; border-bottom: 1px solid #ddd }}
img {{ max-width: 100%; margin-top: 1em }} figcaption {{ font-size: .85em }} figure {{ vertical-align: top }}</style>
<h1>{title}</h1>{body}</html>
"""
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would belong to the \\ before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


@dataclass(frozen=True)
class Table:
    """A title may have two lines. A row of one cell is a heading for the rows below it."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # the first ones, which are aligned left

    def __str__(self) -> str:
        titles = [f"\n{title}".split("\n")[-2:] for title in self.header]
        head = [list(line) for line in zip(*titles, strict=True) if any(line)]
        body = [list(map(str, row)) for row in self.rows]
        full = [row for row in head + body if len(row) == len(self.header)]
        widths = [max(map(cell_len, column)) for column in zip(*full, strict=True)]
        gap = "  " if sum(widths) + 2 * (len(widths) - 1) <= _WIDTH else " "

        def line(row: list[str]) -> str:
            pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False)]
            cells = [c + p if i < self.text_columns else p + c for i, (c, p) in enumerate(zip(row, pads, strict=True))]
            return gap.join(cells).rstrip()

        return "\n".join([*map(line, head), gap.join("-" * width for width in widths), *map(line, body)])

    def html(self) -> str:
        def row(cells: Sequence[object], tag: str) -> str:
            if len(cells) < len(self.header):
                return f'<tr><th colspan="{len(self.header)}" style="text-align: left">{_escaped(cells[0])}</th></tr>'
            sides = ("left" if index < self.text_columns else "right" for index in range(len(cells)))
            parts = (f'<{tag} style="text-align: {s}">{_escaped(c)}</{tag}>' for s, c in zip(sides, cells, strict=True))
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row(cells, "td") for cells in self.rows)
        return f"<table><thead>{row(self.header, 'th')}</thead><tbody>{body}</tbody></table>"

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return f"| {' | '.join(cells + [''] * (len(self.header) - len(cells)))} |"

        rule = [":---" if index < self.text_columns else "---:" for index in range(len(self.header))]
        header, *body = (line(list(map(_markdown, row))) for row in (self.header, *self.rows))
        return "\n".join([header, line(rule), *body])

    def latex(self) -> str:
        """The table as a LaTeX tabular that needs no extra package."""

        def line(cells: Sequence[object]) -> str:
            text, width = " & ".join(map(_latex, cells)), len(self.header)
            return (text if len(cells) == width else rf"\multicolumn{{{width}}}{{l}}{{{text}}}") + r" \\"

        sides = ("l" * self.text_columns).ljust(len(self.header), "r")
        lines = [r"\hline", line(self.header), r"\hline", *map(line, self.rows), r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *lines, r"\end{tabular}"])


@dataclass(frozen=True)
class Picture:
    """Text whose columns must line up, such as a board. In a page, what `draw` gives stands in its place."""

    text: str
    draw: Callable[[], str] | None = None

    def __str__(self) -> str:
        return self.text

    def html(self) -> str:
        return self.draw() if self.draw else f"<pre>{html.escape(self.text)}</pre>"


Block = str | Table | Picture


class Report(ABC):
    """A command's result, as a dataclass. It prints as the command does, also in a notebook.

    Where it or an item in one of its lists has an `origin`, each of its forms says what that agent has seen.
    """

    has_error_rates: ClassVar[bool] = False

    def as_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return plain(self)

    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """The paragraphs and tables for people."""

    def rows(self) -> Sequence[Mapping[str, Any]]:
        """The figures for programs, unrounded. Every row has the same keys."""
        return [vars(self)]

    def columns(self) -> list[str]:
        return [name for row in self.rows()[:1] for name in _cells(row)]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(map(_cells, self.rows()), columns=self.columns())

    def as_csv(self) -> str:
        return csv_text(self.columns(), (_cells(row).values() for row in self.rows()))

    def as_markdown(self) -> str:
        """The tables for people, with the paragraphs that say what their figures are."""
        return as_text(b.markdown() if isinstance(b, Table) else _markdown(b) for b in self._prose()) + "\n"

    def as_latex(self) -> str:
        return as_text(b.latex() if isinstance(b, Table) else _latex(b) for b in self._prose()) + "\n"

    def as_page(self, title: str) -> str:
        """One HTML file that needs no other."""
        return _PAGE.format(title=html.escape(title), body=self._repr_html_())

    def _prose(self) -> list[str | Table]:
        return [block for block in self._all_blocks() if isinstance(block, str | Table)]

    def _all_blocks(self) -> list[Block]:
        items = [self, *(item for value in vars(self).values() if isinstance(value, list) for item in value)]
        origins = {str(next(iter(vars(item).values()))): item.origin for item in items if hasattr(item, "origin")}
        usage = [paragraph(str(each)) for each in getattr(self, "usage", ())]
        return [*self.blocks(), *usage, *origin_notes(origins, self.has_error_rates)]

    def __repr__(self) -> str:
        return as_text(self._all_blocks())

    def _repr_html_(self) -> str:
        return "".join(_html(block) if isinstance(block, str) else block.html() for block in self._all_blocks())


def origin_notes(origins: Mapping[str, Source], has_error_rates: bool) -> list[str]:
    """What a report says of agents, by their names, that have had more than their own games, or may have."""
    notes = [" ".join(origin.sentences(name)) for name, origin in origins.items()]
    if has_error_rates and (unknown := [name for name, origin in origins.items() if not origin.is_complete]):
        who = ", ".join(unknown) if len(unknown) <= _MOST_NAMED else f"{len(unknown):,} of these players"
        notes.append(f"It isn't known what {who} may have seen. If that was these positions, too few errors show.")
    return [paragraph(note) for note in notes if note]


def plain(value: Any) -> Any:
    """As JSON values. A field that is left out of a dataclass's repr is left out here too."""
    if isinstance(value, Source):
        return {"warm_start": value.warm_start, "data": plain(value.data), "is_complete": value.is_complete}
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value) if each.repr}
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(plain, value))
    return value.model_dump() if hasattr(value, "model_dump") else value


def with_bounds(name: str, value: float | None, interval: Sequence[float] | None) -> dict[str, float | None]:
    """A figure and its interval, for a row."""
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row with only plain values."""
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Source):
            cells |= {"warm_start": value.warm_start is not None, "solver_scores": value.solver_scores}
            cells |= {"seen_unknown": not value.is_complete}
        elif isinstance(value, list):
            texts = [str(item) or '""' for item in value]
            cells[name] = ("; " if any(" " in text for text in texts) else " ").join(texts)
        else:
            cells[name] = value
    return cells


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(str, blocks)))


def paragraph(text: str, **options: Any) -> str:
    """In lines that fit a terminal. A path or a spec stays whole."""
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False, **options)


def bullets(title: str, items: Iterable[object]) -> str:
    return "\n".join([title, *(paragraph(str(item), initial_indent="- ", subsequent_indent="  ") for item in items)])


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Lines end in \\n. The writer is left its own \\r\\n, since it quotes only the line ends that it uses itself."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_inert, row) for row in [header, *rows])
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def percent(share: float | None, interval: Sequence[float] | None = None, digits: int = 0) -> str:
    if share is None:
        return "-"
    return f"{share:.1%}" + (f" ({100 * interval[0]:.{digits}f}-{100 * interval[1]:.{digits}f})" if interval else "")


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _html(text: str) -> str:
    """A paragraph, and after it any `bullets`."""
    lead, *items = (html.escape(part) for part in text.split("\n- "))
    return f"<p>{lead}</p>" + (f"<ul><li>{'<li>'.join(items)}</ul>" if items else "")


def _escaped(text: object) -> str:
    return html.escape(str(text)).replace("\n", "<br>")


def _markdown(text: object) -> str:
    """On one line, where no mark has a meaning."""
    line = re.sub(r"[\\`*_|<>\[\]&$~#]", r"\\\g<0>", " ".join(str(text).split()))
    return re.sub(r"^[-+](?= )", r"\\\g<0>", line)


def _latex(text: object) -> str:
    return " ".join(str(text).split()).translate(_LATEX).replace("--", "-{}-")
