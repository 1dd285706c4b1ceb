#!/usr/bin/env python3
"""Times each kernel with and without the optimization that it leans on, and prints the gains as a table."""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER.parents[1] / "tests" / "tools"))
import sdk  # noqa: E402


def run(command: list[str], skipped: str = "") -> str:
    environment = sdk.clean_environment() | {"CLARET_SKIP_PASSES": skipped}
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="kernels or optimizations; all by default")
    parser.add_argument("--claret", default="build/claret")
    parser.add_argument("--stock", action="store_true", help="time the stock runtime too")
    options = parser.parse_args()

    driver = FOLDER / "kernels.cs"
    sources = [driver, *sorted(set(FOLDER.glob("*.cs")) - {driver})]
    assembly = str(sdk.build(sources, Path(options.claret).parent / "benchmarks"))
    print(f"| Kernel | Off | Without, ns | With, ns | Gain |{' Stock, ns |' * options.stock}")
    print("| --- " * (5 + options.stock) + "|")
    for line in run([options.claret, assembly]).splitlines():
        name, switches = line.split()
        if options.names and not {name, *switches.split(",")} & set(options.names):
            continue
        outputs = [run([options.claret, assembly, name], skipped).split() for skipped in (switches, "")]
        if options.stock:
            outputs.append(run([str(sdk.dotnet()), assembly, name]).split())
        if len({result for _, result in outputs}) != 1:
            sys.exit(f"{name} gives different results: {outputs}")
        slow, fast, *stock = (time for time, _ in outputs)
        cells = [name, f"`{switches}`", slow, fast, f"{int(slow) / int(fast):.2f}x", *stock]
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
