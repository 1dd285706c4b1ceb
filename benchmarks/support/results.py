"""What the suites measure, and its form as Markdown."""

import statistics
import sys
from dataclasses import dataclass, field

CLARET, STOCK, MONO, WITHOUT = "claret", "Stock", "Mono", "Without"


@dataclass
class Row:
    name: str
    figures: dict[str, float]  # by runtime; less is better
    notes: dict[str, str] = field(default_factory=dict)  # further columns

    @property
    def ratio(self) -> float | None:
        return self.figures[CLARET] / self.figures[STOCK] if STOCK in self.figures else None


@dataclass
class Table:
    suite: str
    title: str
    unit: str
    rows: list[Row] = field(default_factory=list)

    @property
    def mean_ratio(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None


def figure(value: float | None) -> str:
    """Three significant digits, or a whole number."""
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio(value: float | None) -> str:
    """Losses are bold."""
    if value is None:
        return ""
    return f"**{value:.2f}**" if round(value, 2) > 1 else f"{value:.2f}"


def markdown(table: Table) -> str:
    runtimes = [name for name in (CLARET, STOCK, MONO) if any(name in row.figures for row in table.rows)]
    notes = list(dict.fromkeys(name for row in table.rows for name in row.notes))
    lines = [[table.unit, *runtimes, "Ratio", *notes], ["---", *["---:"] * (len(runtimes) + 1 + len(notes))]]
    for row in table.rows:
        figures = [figure(row.figures.get(name)) for name in runtimes]
        lines.append([row.name, *figures, ratio(row.ratio), *(row.notes.get(name, "") for name in notes)])
    lines.append(["Geometric mean", *[""] * len(runtimes), ratio(table.mean_ratio), *[""] * len(notes)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def replace_section(page: str, name: str, text: str) -> str:
    """Puts the text between the page's pair of comments of that name."""
    start, end = f"<!-- make bench: {name} -->\n", "<!-- end -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        sys.exit(f"the page lacks {start.strip()}, or {end} after it")
    return f"{before}{start}{text}\n{end}{after}"
