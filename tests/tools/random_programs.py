#!/usr/bin/env python3
"""Runs seeded random programs on both of claret's tiers and on stock .NET without optimization, and shrinks the first
one whose results differ. Each seed gives one class of ten methods."""

import argparse
import itertools
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import sdk
from random_source import METHODS_IN_A_CASE, Generator, Tree, program

PRELUDE = Path(__file__).with_name("random_prelude.cs")
MODES = ["--tier=baseline --verify-jit", "--tier=optimized --verify-jit"]
SECONDS_FOR_A_RUN = 120
CUTS_IN_A_BATCH = 60


def results(command: list[str], count: int, settings: dict[str, str]) -> list[str]:
    """One line for each case. A case that ends the process gets the message, and the rest run in a new one."""
    lines: list[str] = []
    while len(lines) < count:
        try:
            done = subprocess.run([*command, str(len(lines))], capture_output=True, text=True,
                                  env=sdk.clean_environment() | settings, timeout=SECONDS_FOR_A_RUN)
            lines += done.stdout.splitlines()
            if done.returncode != 0:
                lines.append(f"exit {done.returncode}: {done.stderr[:300].strip()}")
        except subprocess.TimeoutExpired as expired:
            lines += [*(expired.stdout or b"").decode().splitlines(), "no end"]
    return lines


def differences(cases: list[Tree], claret: str, modes: list[str]) -> dict[int, tuple[str, str]]:
    """For each case that differs, the mode and what happened."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "random.cs")
        source.write_text(program(cases))
        assembly = str(sdk.build([source, PRELUDE], Path(folder)))
        expected = results([str(sdk.dotnet()), assembly], len(cases), {"DOTNET_JITMinOpts": "1"})
        found = {}
        for mode in modes:
            actual = results([claret, *shlex.split(mode), assembly], len(cases), {})
            for number, (wanted, got) in enumerate(zip(expected, actual)):
                if wanted != got:
                    found[number] = (mode, f"stock gives {wanted}, and claret {mode} gives {got}")
        return found


def shrink(case: Tree, claret: str, mode: str) -> Tree:
    """Takes the shortest failing cut from each batch, and goes round until none fails."""
    position = 0
    has_shrunk = False
    while True:
        cuts = list(itertools.islice(case.smaller(), position, position + CUTS_IN_A_BATCH))
        failing = [cuts[number] for number in differences(cuts, claret, [mode])] if cuts else []
        if failing:
            case = min(failing, key=lambda cut: len(str(cut)))
            has_shrunk = True
        elif cuts:
            position += CUTS_IN_A_BATCH
        elif has_shrunk:
            position, has_shrunk = 0, False
        else:
            return case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claret", default="build/claret")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds")
    parser.add_argument("--batch", type=int, default=1000, help="seeds compiled together")
    parser.add_argument("--mode", action="append", help="claret's options, instead of both tiers; may be repeated")
    parser.add_argument("--no-shrink", action="store_true", help="list every difference instead")
    options = parser.parse_args()

    failed = 0
    end = options.seed + options.count
    for first in range(options.seed, end, options.batch):
        cases = [Generator(seed).case() for seed in range(first, min(first + options.batch, end))]
        for number, (mode, message) in sorted(differences(cases, options.claret, options.mode or MODES).items()):
            failed += 1
            print(f"seed {first + number}: {message}", flush=True)
            if not options.no_shrink:
                print(f"// Compile with {PRELUDE.name}, and run with the argument 0.")
                print(program([shrink(cases[number], options.claret, mode)]))
                return 1
    print(f"{options.count * METHODS_IN_A_CASE} methods")
    print(f"{options.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
