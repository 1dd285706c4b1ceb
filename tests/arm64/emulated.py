"""What the tests in this folder share. They run in a cross build, whose programs have launchers in EMULATED."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from harness import BUILD, TESTS, sdk  # noqa: E402

EMULATED = BUILD / "emulated"


def processor(bits):
    """The settings for one whose SVE registers have that length."""
    return {"QEMU_CPU": f"max,pauth=off,sve-default-vector-length={bits // 8}"}


def program(source):
    return sdk.build([TESTS / source], BUILD / "programs")


def lines(result):
    if result.returncode != 0:
        raise AssertionError(f"exit status {result.returncode}: {result.stderr}")
    return result.stdout.splitlines()
