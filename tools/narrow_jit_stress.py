#!/usr/bin/env python3
"""Finds the method that a failure under --jit-stress comes from, by halving the set of stressed methods.

A run fails if its exit status or its output differs from that of a run without stress."""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass

HASH_BITS = 64


@dataclass
class Run:
    behaviour: tuple[int, bytes] | None  # None after a timeout
    stressed: list[str]


def run(command: list[str], options: str, timeout: float) -> Run:
    environment = os.environ | {"CLARET_OPTIONS": f"{os.environ.get('CLARET_OPTIONS', '')} {options}"}
    try:
        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                                timeout=timeout)
        behaviour, errors = (result.returncode, result.stdout), result.stderr
    except subprocess.TimeoutExpired as expired:
        behaviour, errors = None, expired.stderr or b""
    return Run(behaviour, sorted(set(re.findall(r"(?m)^claret: stressing (.*)$", errors.decode(errors="replace")))))


def narrow(command: list[str], seed: int, timeout: float) -> tuple[str, list[str]]:
    """The longest ending of a hash that still fails, and its methods. The ending is empty if no half fails."""
    expected = run(command, "", timeout).behaviour
    bits = ""
    suspects: list[str] = []
    while len(suspects) != 1 and len(bits) < HASH_BITS:
        for half in ("0" + bits, "1" + bits):
            attempt = run(command, f"--jit-stress={seed} --jit-stress-only={half}", timeout)
            if attempt.behaviour != expected:
                bits, suspects = half, attempt.stressed
                break
        else:
            break
    return bits, suspects


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    parser.add_argument("seed", type=int)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="claret and its arguments, without --jit-stress")
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("the command is missing")
    bits, suspects = narrow(arguments.command, arguments.seed, arguments.timeout)
    if not bits:
        print("Neither half of the methods fails when it is stressed alone.", file=sys.stderr)
        return 1
    print(f"It fails with --jit-stress={arguments.seed} --jit-stress-only={bits}, which stresses:")
    for name in suspects:
        print(f"  {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
