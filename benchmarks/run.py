#!/usr/bin/env python3
"""Runs the benchmarks on claret, on stock .NET and, if it is installed, on Mono. docs/performance.md has the method."""

import argparse
import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "benchmarks" / "support"), str(ROOT / "tests" / "tools")]

import chart  # noqa: E402
import results  # noqa: E402
import runtimes  # noqa: E402
from suites import SUITES, Setup, Suite  # noqa: E402

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "images" / "performance.svg"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    suites = ", ".join(suite.name for suite in SUITES)
    parser.add_argument("filter", nargs="?", default="",
                        help=f"a regular expression to find in SUITE/BENCHMARK, in any case. The suites: {suites}")
    parser.add_argument("--runs", type=int, help="of each benchmark on each runtime; by default 1 to 9, by its suite")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder that holds claret")
    parser.add_argument("--no-mono", action="store_true", help="leave Mono out")
    parser.add_argument("--write", action="store_true", help="rewrite the tables and the chart of docs/performance.md")
    options = parser.parse_args()
    try:
        options.filter = re.compile(options.filter, re.IGNORECASE)
    except re.error as error:
        parser.error(f"the filter is not a regular expression: {error}")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.write and options.filter.pattern:
        parser.error("--write takes no filter, since the page's figures all come from one run")
    if not (options.build / "claret").exists():
        parser.error(f"{options.build} has no claret: run make")
    return options


def matches(pattern: re.Pattern[str], suite: Suite, name: str) -> bool:
    return pattern.search(f"{suite.name}/{name}") is not None


def write(tables: list[results.Table], with_mono: bool) -> None:
    page = results.replace_section(PAGE.read_text(), "machine", runtimes.describe(with_mono))
    for table in tables:
        page = results.replace_section(page, table.suite, results.markdown(table))
    PAGE.write_text(page)
    CHART.write_text(chart.draw(tables))


def main() -> None:
    options = parse_options()
    with_mono = runtimes.has_mono() and not options.no_mono
    tables = []
    for suite in SUITES:
        is_wanted = functools.partial(matches, options.filter, suite)
        setup = Setup(options.build.resolve(), options.runs, with_mono, is_wanted)
        table = results.Table(suite.name, suite.title, suite.unit, list(suite.measure(setup)))
        if table.rows:
            tables.append(table)
            print(f"## {table.title}\n\n{results.markdown(table)}\n", flush=True)
    if not tables:
        sys.exit(f"no benchmark matches {options.filter.pattern}")
    if options.write:
        write(tables, with_mono)


if __name__ == "__main__":
    main()
