"""What the tests in this folder share. They run in a cross build, whose programs have launchers in EMULATED."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from harness import BUILD  # noqa: E402

EMULATED = BUILD / "emulated"
