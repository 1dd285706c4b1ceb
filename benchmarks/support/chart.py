"""Draws every ratio to stock as a bar from 1, on a logarithmic scale, so that a loss is as plain as a win."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from results import Table

COLUMN_WIDTH, LABEL_WIDTH, PLOT_WIDTH = 500, 275, 190
LINE, TOP = 15, 62
LOWEST, HIGHEST = 1 / 16, 4.0
TICKS = {1 / 16: "1/16", 1 / 8: "1/8", 1 / 4: "1/4", 1 / 2: "1/2", 1: "1", 2: "2", 4: "4"}
WIN, LOSS, INK, GRID = "#2b7bba", "#d9731a", "#24292f", "#dde1e6"


def position(ratio: float) -> float:
    """A ratio beyond the scale stops at its end. The label still gives it."""
    shown = min(max(ratio, LOWEST), HIGHEST)
    return LABEL_WIDTH + PLOT_WIDTH * math.log(shown / LOWEST) / math.log(HIGHEST / LOWEST)


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def bars(table: Table) -> list[tuple[str, float]]:
    return sorted(((row.name, row.ratio) for row in table.rows if row.ratio), key=lambda bar: bar[1])


def height(tables: Sequence[Table]) -> int:
    return LINE * sum(len(bars(table)) + 2 for table in tables)


def draw_table(table: Table, top: int) -> Iterator[str]:
    bottom = top + LINE * (len(bars(table)) + 1) + 4
    yield text(12, top + LINE - 3, table.title, style=' font-weight="bold" font-size="12"')
    for tick in TICKS:
        yield f'<path d="M{position(tick):.0f} {top + LINE}V{bottom}" stroke="{INK if tick == 1 else GRID}"/>'
    for line, (name, ratio) in enumerate(bars(table), 2):
        y = top + line * LINE
        left, right = sorted((position(1), position(ratio)))
        colour = LOSS if ratio > 1 else WIN
        yield text(LABEL_WIDTH - 8, y - 2, name, "end")
        yield f'<rect x="{left:.1f}" y="{y - 11}" width="{right - left:.1f}" height="11" fill="{colour}"/>'
        yield text(right + 4, y - 2, f"{ratio:.2f}")


def draw_column(tables: Sequence[Table], left: int) -> Iterator[str]:
    yield f'<g transform="translate({left})">'
    for tick, label in TICKS.items():
        yield text(position(tick), TOP - 6, label, "middle")
    for index, table in enumerate(tables):
        yield from draw_table(table, TOP + height(tables[:index]))
    yield "</g>"


def draw(tables: Sequence[Table]) -> str:
    split = min(range(len(tables) + 1), key=lambda at: max(height(tables[:at]), height(tables[at:])))
    columns = tables[:split], tables[split:]
    width, total = 2 * COLUMN_WIDTH, TOP + max(map(height, columns))
    caption = "claret's time as a share of stock .NET's: blue bars are faster, and orange bars slower"
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{total}" viewBox="0 0 {width} {total}"'
        f' font-family="sans-serif" font-size="11" fill="{INK}">',
        f'<rect width="{width}" height="{total}" fill="white"/>',
        text(width / 2, 24, caption, "middle", ' font-size="14"'),
        *draw_column(columns[0], 0),
        *draw_column(columns[1], COLUMN_WIDTH),
        "</svg>\n",
    ])
