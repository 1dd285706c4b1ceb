#!/usr/bin/env python3
"""Measures what a method, a type count and a thread count cost at their usual size and at ten times that.
The cost at size one is taken off both, so that what is fixed flatters no factor."""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

import sdk

TESTS = Path(__file__).resolve().parents[1]
FACTOR = 10
REHEARSED_SIZE = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the shapes to measure")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--runs", type=int, default=5, help="of which the least time and the median memory count")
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
        command = (f"--tier={tier}", program, assembly(shape, REHEARSED_SIZE), assembly(shape, size))
        runs = [claret(*command).split() for _ in range(options.runs)]
        return min(int(run[0]) for run in runs) / 1000, statistics.median(int(run[1]) for run in runs) / 1024

    print("| Shape | Size | Tier | CPU, ms | Factor | Memory, MiB | Factor |\n" + "| --- " * 7 + "|")
    worst = 0.0
    for shape, usual in (line.split() for line in claret(program).splitlines() if re.search(options.pattern, line)):
        for tier in ("baseline", "optimized"):
            costs = (cost(shape, size, tier) for size in (1, int(usual), FACTOR * int(usual)))
            pairs = [(small - fixed, large - fixed) for fixed, small, large in zip(*costs)]
            factors = [large / small if small >= 1 else 0 for small, large in pairs]  # less than a unit is mostly noise
            cells = [f"{small:.1f} to {large:.1f} | {f'{factor:.1f}' if factor else '-'}"
                     for (small, large), factor in zip(pairs, factors)]
            print(f"| {shape} | {usual} | {tier} | {' | '.join(cells)} |", flush=True)
            worst = max(worst, *factors)
    if options.most and worst > options.most:
        sys.exit(f"a cost grew {worst:.1f} times")


if __name__ == "__main__":
    main()
