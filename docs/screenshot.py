"""Turns a captured terminal screen into an SVG picture. To remake tui.svg, start the demo:

    tmux new-session -d -s picture -x 110 -y 39 'TERM=tmux-256color make demo'

and once the TUI is up:

    tmux capture-pane -t picture -p -e -N | python3 docs/screenshot.py > docs/tui.svg
"""
import re
import sys
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from typing import Iterator, Optional

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, MARGIN = 8, 18, 13.3, 13.5, 10
FOREGROUND, BACKGROUND = "#d8dee9", "#16181d"

# Drawn as shapes, which join up in any font: (left, top, width, height), in parts of a cell.
SHAPES = {glyph: (0.0, 0.0, (n + 1) / 8, 1.0) for n, glyph in enumerate("▏▎▍▌▋▊▉█")}
SHAPES.update({"─": (0, 0.5, 1, 1 / CELL_HEIGHT), "│": (0.5, 0, 1 / CELL_WIDTH, 1)})


@dataclass(frozen=True)
class Style:
    foreground: str = FOREGROUND
    background: Optional[str] = None
    bold: bool = False


def colour(number: int) -> str:
    """One of xterm's colours from 16 to 255, which are the ones that the TUI uses."""
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = ((number - 16) // step % 6 for step in (36, 6, 1))
    return "#" + "".join(f"{55 + 40 * level if level else 0:02x}" for level in levels)


def restyled(style: Style, parameters: str) -> Style:
    for code in re.findall(r"[34]8;5;\d+|\d+", parameters) or ["0"]:
        if code.startswith("38;"):
            style = replace(style, foreground=colour(int(code[5:])))
        elif code.startswith("48;"):
            style = replace(style, background=colour(int(code[5:])))
        else:
            style = {"0": Style(), "1": replace(style, bold=True),
                     "39": replace(style, foreground=FOREGROUND),
                     "49": replace(style, background=None)}.get(code, style)
    return style


def parse(capture: str) -> list[list[tuple[Style, str]]]:
    rows, style = [], Style()
    for line in capture.splitlines():
        cells = []
        for parameters, glyph in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if glyph:
                cells.append((style, glyph))
            else:
                style = restyled(style, parameters)
        rows.append(cells)
    return rows


def rectangle(column: float, row: float, width: float, height: float, fill: str) -> str:
    return (f'<rect x="{column * CELL_WIDTH:g}" y="{row * CELL_HEIGHT:g}" '
            f'width="{width * CELL_WIDTH:g}" height="{height * CELL_HEIGHT:g}" fill="{fill}"/>')


def draw_run(row: int, column: int, style: Style, text: str) -> Iterator[str]:
    if style.background:
        yield rectangle(column, row, len(text), 1, style.background)
    for match in re.finditer(f"█+|─+|[{''.join(SHAPES)}]", text):
        left, top, width, height = SHAPES[match[0][0]]
        yield rectangle(column + match.start() + left, row + top, width * len(match[0]), height,
                        style.foreground)
    for word in re.finditer(f"[^ {''.join(SHAPES)}]+", text):
        weight = ' font-weight="bold"' if style.bold else ""
        yield (f'<text x="{(column + word.start()) * CELL_WIDTH}" '
               f'y="{row * CELL_HEIGHT + BASELINE}" textLength="{len(word[0]) * CELL_WIDTH}" '
               f'fill="{style.foreground}"{weight}>{escape(word[0])}</text>')


def picture(rows: list[list[tuple[Style, str]]]) -> Iterator[str]:
    width = max(map(len, rows)) * CELL_WIDTH + 2 * MARGIN
    height = len(rows) * CELL_HEIGHT + 2 * MARGIN
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-size="{FONT_SIZE}" '
           'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">')
    yield f'<rect width="{width}" height="{height}" rx="6" fill="{BACKGROUND}"/>'
    yield f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">'
    for row, cells in enumerate(rows):
        column = 0
        for style, run in groupby(cells, key=lambda cell: cell[0]):
            text = "".join(glyph for _, glyph in run)
            yield from draw_run(row, column, style, text)
            column += len(text)
    yield "</g></svg>"


if __name__ == "__main__":
    print("\n".join(picture(parse(sys.stdin.buffer.read().decode()))))
