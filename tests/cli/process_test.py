"""What a running claret has mapped."""

import re
import unittest

from harness import probe, run, sdk

STOCK_LIBRARY = re.compile(r"lib(coreclr|clrjit|clrgc|hostfxr|hostpolicy|mscordaccore|mono)|/dotnet$", re.MULTILINE)


class Mappings(unittest.TestCase):
    def maps(self, *options, **settings):
        result = run(*options, probe(), "maps", **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("System.Private.CoreLib.dll", result.stdout)
        return result.stdout

    def test_no_stock_runtime_library_is_mapped(self):
        self.assertNotRegex(self.maps(), STOCK_LIBRARY)

    def test_the_stock_runtime_would_be_noticed(self):
        self.assertRegex(self.maps(runtime=sdk.dotnet()), STOCK_LIBRARY)

    def test_nothing_is_writable_and_executable(self):
        for tier in ("tiered", "optimized"):
            self.assertNotRegex(self.maps(f"--tier={tier}"), r"(?m)^\S+ .wx. ")

    def test_precompiled_framework_code_is_not_executable(self):
        self.assertNotRegex(self.maps(), r"(?m)^\S+ ..x. .*\.dll$")


if __name__ == "__main__":
    unittest.main()
