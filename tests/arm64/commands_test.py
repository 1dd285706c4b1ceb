"""claret's commands and libraries: the tests of tests/cli that can run under the emulator, and `claret exec`.

The rest of tests/cli needs an arm64 SDK, or has an arm64 program start another, which the emulator cannot follow."""

import resource
import tempfile
import unittest

from emulated import EMULATED
from harness import FRAMEWORK, probe, run

BORROWED = """
    broken_input_test
    check_test.Release
    embedding_test.Interface embedding_test.Library
    images_test.Precompiled images_test.StartUp images_test.Cache
    options_test
    process_test
    profile_test
    publish_test
    running_out_test
""".split()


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


def load_tests(loader, own_tests, _pattern):
    return unittest.TestSuite([own_tests, loader.loadTestsFromNames(BORROWED)])


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
