"""The stress modes do what they say, and a run under them repeats."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

from harness import CLARET, probe, run, sdk

NARROW = Path(__file__).resolve().parents[2] / "tools" / "narrow_jit_stress.py"


class Stress(unittest.TestCase):
    def totals(self, *options, **variables):
        result = run("--stats", *options, probe(), **variables)
        self.assertEqual((result.returncode, result.stdout), (0, "42\n"), result.stderr)
        patterns = {"collections": r"(\d+) collections", "moved": r"(\d+) objects moved",
                    "optimized bytes": r"optimized:.*?(\d+) bytes of code"}
        return {name: int(re.search(pattern, result.stderr)[1]) for name, pattern in patterns.items()}

    def test_more_safepoints_collect_in_each_mode(self):
        counts = [self.totals(f"--gc-stress={mode}")["collections"] for mode in ("off", "alloc", "sites", "all")]
        self.assertEqual(counts, sorted(set(counts)))

    def test_a_finalizer_that_registers_again_does_not_keep_itself_due(self):
        result = run("--tier=baseline", "--gc-stress=all", "--verify-heap", probe(), "finalizer")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_run_repeats_and_stock_settings_select_it(self):
        first = self.totals("--gc-stress=sites", "--jit-stress=26")
        self.assertGreater(first["optimized bytes"], 0)
        self.assertEqual(first, self.totals("--gc-stress=sites", "--jit-stress=26"))
        self.assertEqual(first, self.totals(DOTNET_GCStress="0xC", DOTNET_JitStress="1A"))
        self.assertNotEqual(first, self.totals("--gc-stress=sites", "--jit-stress=27"))

    def test_a_pattern_leaves_other_methods_alone(self):
        usual = self.totals("--tier=optimized", "--jit-stress=1", "--jit-stress-only=Nothing::*")
        self.assertEqual(usual, self.totals("--tier=optimized", "--jit-stress=2", "--jit-stress-only=Nothing::*"))
        self.assertNotEqual(usual, self.totals("--tier=optimized", "--jit-stress=1", "--jit-stress-only=System.*"))

    def test_a_failure_is_narrowed_to_one_method(self):
        fails_on_triple = 'log=$("$@" 2>&1); echo "$log" >&2; case $log in *"stressing Probe::Triple"*) exit 1; esac'
        result = subprocess.run([sys.executable, NARROW, "5", "sh", "-c", fails_on_triple, "sh", CLARET,
                                 "--tier=baseline", probe()],
                                env=sdk.clean_environment(), capture_output=True, text=True)
        self.assertRegex(result.stdout, r"--jit-stress-only=[01]+, which stresses:\n  Probe::Triple\n$")

    def test_a_bad_seed_is_named(self):
        result = run("--jit-stress=-1", probe())
        self.assertEqual(result.returncode, 2)
        self.assertIn("--jit-stress takes a number", result.stderr)


if __name__ == "__main__":
    unittest.main()
