"""What the command-line tests share. CLARET_TEST_BUILD names the build folder, and CLARET_TEST_RUNTIME
another way to start its claret."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "tools"))

import sdk  # noqa: E402

BUILD = Path(os.environ.get("CLARET_TEST_BUILD", TESTS.parent / "build")).resolve()
CLARET = Path(os.environ.get("CLARET_TEST_RUNTIME", BUILD / "claret"))


def probe():
    return sdk.build([TESTS / "cli" / "probe.cs"], BUILD / "programs")


def run(*arguments, runtime=CLARET, **variables):
    return subprocess.run([runtime, *arguments], env=sdk.clean_environment() | variables, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", errors="replace", timeout=600)
