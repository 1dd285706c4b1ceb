#!/usr/bin/env python3
"""Measures what a method, a type count and a thread count cost at their usual size and at ten times that.
The cost at size one is taken off both, so that what is fixed flatters no factor."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import sdk

TESTS = Path(__file__).resolve().parents[1]
FACTOR = 10
REHEARSED_SIZE = 2
UNITS = ("ms", "MiB")


@dataclass(frozen=True)
class Growth:
    unit: str
    large: float
    factor: float  # zero where the smaller cost is less than a unit, and so mostly noise

    def __str__(self) -> str:
        return f"{self.large:,.0f} {self.unit}" + (f", {self.factor:.1f}×" if self.factor else "")


def growth(unit: str, rounds: list[list[float]]) -> Growth:
    """Each round has the cost at size one, at the usual size and at the larger. They ran one after another, so a busy
    spell on the machine slows all three. The least times would not do: a brief run finds a quiet moment more easily."""
    fixed = median(costs[0] for costs in rounds)
    pairs = [(small - fixed, large - fixed) for _, small, large in rounds]
    is_measurable = median(small for small, _ in pairs) >= 1
    factor = median(large / small for small, large in pairs) if is_measurable else 0
    return Growth(unit, median(large for _, large in pairs), factor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the shapes to measure")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--runs", type=int, default=11, help="of each size; the median counts")
    parser.add_argument("--most", type=float, help="fail if a cost grows by more than this factor")
    options = parser.parse_args()
    folder = options.build.resolve() / "scaling"
    program = sdk.build([TESTS / "tools" / "scaling.cs", TESTS / "programs" / "support" / "Emit.cs"], folder)

    def claret(*arguments: object) -> str:
        return subprocess.run([options.build / "claret", *map(str, arguments)], env=sdk.clean_environment(),
                              stdout=subprocess.PIPE, text=True, check=True).stdout

    def assembly(shape: str, size: int) -> Path:
        path: Path = folder / f"{shape.replace('/', '-')}-{size}.dll"
        if not path.exists() or path.stat().st_mtime < program.stat().st_mtime:
            claret(program, shape, size, path)
        return path

    def cost(shape: str, size: int, tier: str) -> tuple[float, float]:
        """Milliseconds of CPU, and MiB. A rehearsal compiles the library code that the shape calls."""
        time, memory = claret(f"--tier={tier}", program, assembly(shape, REHEARSED_SIZE), assembly(shape, size)).split()
        return int(time) / 1000, int(memory) / 1024

    def growths(shape: str, usual: int, tier: str) -> list[Growth]:
        rounds = [[cost(shape, size, tier) for size in (1, usual, FACTOR * usual)] for _ in range(options.runs)]
        return [growth(unit, [[run[index] for run in runs] for runs in rounds]) for index, unit in enumerate(UNITS)]

    print("| Shape | Sizes | Baseline time | Baseline memory | Optimized time | Optimized memory |")
    print("| --- " * 6 + "|")
    worst = 0.0
    for shape, size in (line.split() for line in claret(program).splitlines() if re.search(options.pattern, line)):
        usual = int(size)
        cells = growths(shape, usual, "baseline") + growths(shape, usual, "optimized")
        print(f"| `{shape}` | {usual:,} and {FACTOR * usual:,} | {' | '.join(map(str, cells))} |", flush=True)
        worst = max(worst, *(cell.factor for cell in cells))
    if options.most and worst > options.most:
        sys.exit(f"a cost grew {worst:.1f} times")


if __name__ == "__main__":
    main()
