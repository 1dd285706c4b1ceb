"""`claret exec`, as far as it can be tried without an arm64 SDK."""

import tempfile
import unittest

from emulated import EMULATED
from harness import FRAMEWORK, probe, run


class Exec(unittest.TestCase):
    """stock_host stands in for `dotnet`: it starts a program through .NET's own hostfxr and hostpolicy."""

    def assert_runs_on_claret(self, *command):
        with tempfile.TemporaryDirectory() as cache:
            result = run("--stats", "exec", *command, EMULATED / "stock_host", FRAMEWORK, probe(), "maps",
                         XDG_CACHE_HOME=cache)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("claret statistics", result.stderr)
        self.assertIn("libclaret.so", result.stdout)
        self.assertNotIn("libclrjit.so", result.stdout)

    def test_the_private_root_leads_to_claret(self):
        self.assert_runs_on_claret("env", "-u", "LD_AUDIT")

    def test_so_does_the_auditor(self):
        self.assert_runs_on_claret("env", "-u", "DOTNET_ROOT_ARM64")


if __name__ == "__main__":
    unittest.main()
