#!/usr/bin/env python3
"""usage: run.py [BUILD]. Compares the cost of calls between C and managed code on claret and on the stock runtime."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests" / "tools"))

import sdk  # noqa: E402


def main() -> None:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()
    assembly = sdk.build([HERE / "calls.cs"], build / "benchmarks")
    program = assembly.with_suffix("")
    subprocess.run(["cc", "-O2", "-I", ROOT / "include", HERE / "calls.c", "-o", program, "-ldl"], check=True)
    framework = sdk.newest("shared/Microsoft.NETCore.App/10.*")
    trusted = ":".join(map(str, [assembly, *framework.glob("*.dll")]))

    def measure(library: Path) -> dict[str, str]:
        output = subprocess.check_output([program, library, trusted, framework], text=True, env=sdk.clean_environment())
        return dict(line.split("\t") for line in output.splitlines())

    stock = measure(framework / "libcoreclr.so")
    print(f"{'nanoseconds':44}{'claret':>8}{'stock':>8}")
    for name, cost in measure(build / "libclaret.so").items():
        print(f"{name:44}{cost:>8}{stock.get(name, '-'):>8}")


if __name__ == "__main__":
    main()
