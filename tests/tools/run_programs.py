#!/usr/bin/env python3
"""Runs the C# programs of tests/programs, and compares what each prints with NAME.expected.

Comments at the start of a line in a program direct the run:
  // exit: 134        its exit status as a shell reports it; 0 otherwise
  // stderr: TEXT     what stderr must hold, in this order; otherwise it must be empty
  // args: a 'b c'    its arguments
  // env: NAME=VALUE  a variable to set
  // build: debug     compile without optimization
  // stress: yes      small enough to run with a collection at every allocation
  // stock: REASON    why the stock runtime is no oracle for it
  // target: x64      CTest runs it only in a build for that processor
"""

import argparse
import difflib
import itertools
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import sdk

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
DIRECTIVE = re.compile(r"^// (exit|stderr|args|env|build|stress|stock): (.*)$", re.MULTILINE)
MODES: dict[str, list[str]] = {
    "tiered": [],
    "cached": [],  # two runs that share a cache
    "baseline": ["--tier=baseline"],
    "optimized": ["--tier=optimized", "--verify-jit"],
    "stress": ["--gc-stress=alloc", "--verify-heap"],
    "sites": ["--gc-stress=sites", "--jit-stress=1", "--verify-jit"],
}
STRESS_MODES = {"stress", "sites"}
SHOWN_LINES = 40


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str


class Program:
    def __init__(self, name: str) -> None:
        self.source = PROGRAMS / f"{Path(name).stem}.cs"
        if not self.source.exists():
            sys.exit(f"there is no {self.source}")
        self.expected = self.source.with_suffix(".expected")
        self.directives: list[tuple[str, str]] = DIRECTIVE.findall(self.source.read_text(encoding="utf-8"))

    def values(self, directive: str) -> list[str]:
        return [value for name, value in self.directives if name == directive]

    def build(self, folder: Path) -> Path:
        sources = [self.source, *sorted(PROGRAMS.glob("support/*.cs"))]
        return sdk.build(sources, folder, optimize=self.values("build") != ["debug"])

    def run(self, runtime: list[str], assembly: Path, timeout: float, **variables: str) -> Outcome:
        command = [*runtime, str(assembly), *shlex.split(" ".join(self.values("args")))]
        variables |= dict(setting.split("=", 1) for setting in self.values("env"))
        environment = sdk.clean_environment() | variables
        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=timeout)
        status = result.returncode if result.returncode >= 0 else 128 - result.returncode
        return Outcome(status, result.stdout, result.stderr)

    def run_cached(self, runtime: list[str], assembly: Path, timeout: float, **variables: str) -> Outcome:
        with tempfile.TemporaryDirectory() as cache:
            first = self.run(runtime, assembly, timeout, XDG_CACHE_HOME=cache, **variables)
            if self.complaints(first):
                return first
            return self.run(runtime, assembly, timeout, XDG_CACHE_HOME=cache, **variables)

    def complaints(self, outcome: Outcome) -> list[str]:
        expected = self.expected.read_text(encoding="utf-8").splitlines()
        difference = difflib.unified_diff(expected, outcome.stdout.splitlines(), "expected", "actual", n=1, lineterm="")
        found = list(itertools.islice(difference, SHOWN_LINES))
        status = int((self.values("exit") or ["0"])[0])
        if outcome.status != status:
            found.append(f"the exit status is {outcome.status}, not {status}")
        parts = self.values("stderr")
        if not parts and outcome.stderr:
            found.append("stderr should be empty")
        elif not re.search(".*?".join(map(re.escape, parts)), outcome.stderr, re.DOTALL):
            found.append(f"stderr should hold {parts}")
        if found:
            found += [f"stderr: {line}" for line in outcome.stderr.splitlines()[:SHOWN_LINES]]
        return found


def runtimes(program: Program, options: argparse.Namespace) -> dict[str, list[str]]:
    """The commands to run a program with, by the name to report."""
    if options.runtime:
        return {options.runtime: shlex.split(options.runtime)}
    if options.stock or options.write:
        return {} if program.values("stock") else {"stock": [str(sdk.dotnet())]}
    modes = options.mode or [mode for mode in MODES if mode not in STRESS_MODES or program.values("stress")]
    return {mode: [str(options.claret or options.build / "claret"), *MODES[mode]] for mode in modes
            if mode != options.without}


def check(program: Program, label: str, runtime: list[str], options: argparse.Namespace) -> bool:
    assembly = program.build(options.build / "programs")
    start = time.monotonic()
    try:
        run = program.run_cached if label == "cached" else program.run
        outcome = run(runtime, assembly, options.timeout)
        if options.write:
            program.expected.write_text(outcome.stdout, encoding="utf-8")
        complaints = program.complaints(outcome)
    except subprocess.TimeoutExpired:
        complaints = [f"still running after {options.timeout} s"]
    print(f"{'FAIL' if complaints else 'ok  '} {program.source.stem} ({label}, {time.monotonic() - start:.1f} s)")
    print("".join(f"     {line}\n" for line in complaints), end="", flush=True)
    return not complaints


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="the programs to run (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--claret", type=Path, help="the runtime to test (default: the build folder's)")
    parser.add_argument("--timeout", type=float, default=300, help="seconds allowed for each run")
    parser.add_argument("--without", choices=MODES, help="leave out this mode")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--mode", action="append", choices=MODES, help="run only in this mode")
    choice.add_argument("--runtime", metavar="COMMAND", help="run with this command instead")
    choice.add_argument("--stock", action="store_true", help="confirm the expected output on the stock runtime")
    choice.add_argument("--write", action="store_true", help="write the expected output from the stock runtime")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some programs abort on purpose
    names = options.names or sorted(source.stem for source in PROGRAMS.glob("*.cs"))
    results = [
        check(program, label, runtime, options)
        for program in map(Program, names)
        for label, runtime in runtimes(program, options).items()
    ]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
