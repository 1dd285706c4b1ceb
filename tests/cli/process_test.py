"""What a running claret has mapped."""

import re
import subprocess
import unittest

from harness import BUILD, probe, run, sdk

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
        for options in (["--tier=tiered"], ["--tier=optimized"], ["--shadow-stack=software", "--guard-calls"]):
            self.assertNotRegex(self.maps(*options), r"(?m)^\S+ .wx. ")

    def test_precompiled_framework_code_is_not_executable(self):
        self.assertNotRegex(self.maps(), r"(?m)^\S+ ..x. .*\.dll$")


class Binaries(unittest.TestCase):
    def test_they_are_hardened(self):
        for binary in (BUILD / "claret", BUILD / "libclaret.so"):
            with self.subTest(binary.name):
                facts = subprocess.check_output(["readelf", "-hldnW", binary], text=True, env={"LC_ALL": "C"})
                self.assertRegex(facts, r"Type: +DYN")
                self.assertNotIn("TEXTREL", facts)
                self.assertIn("GNU_RELRO", facts)
                self.assertIn("BIND_NOW", facts)
                self.assertRegex(facts, r"GNU_STACK.* RW  ")
                self.assertNotIn(" RWE ", facts)
                if "X86-64" in facts:
                    self.assertRegex(facts, r"x86 feature: .*SHSTK")


if __name__ == "__main__":
    unittest.main()
