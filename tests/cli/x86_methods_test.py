"""The X86 classes against the stock runtime, on whatever this processor supports."""
# target: x64

import functools
import unittest

from harness import BUILD, TESTS, run, sdk


def program():
    return sdk.build([TESTS / "cli" / "intrinsic_methods.cs"], BUILD / "programs")


@functools.cache
def stock(*arguments, **variables):
    return lines(run(program(), *arguments, runtime=sdk.dotnet(), **variables))


def lines(result):
    if result.returncode != 0:
        raise AssertionError(f"exit status {result.returncode}: {result.stderr}")
    return result.stdout.splitlines()


class X86Methods(unittest.TestCase):
    def check(self, options, *arguments, **variables):
        expected = stock(*arguments, **variables)
        found = lines(run(*options, program(), *arguments, **variables))
        self.assertIn("Sse2.IsSupported", " ".join(expected))
        self.assertEqual([pair for pair in zip(found, expected) if pair[0] != pair[1]][:10], [])
        self.assertEqual(len(found), len(expected))

    def test_every_method_in_baseline_code(self):
        self.check(["--tier=baseline"])

    def test_every_method_in_optimized_code(self):
        self.check(["--tier=optimized", "--verify-jit"])

    def test_with_few_registers_and_so_with_the_upper_ones(self):
        self.check(["--tier=optimized", "--jit-stress=2", "--verify-jit"])

    def test_legacy_encodings_with_few_registers(self):
        self.check(["--tier=optimized", "--jit-stress=1"], DOTNET_EnableAVX="0")

    def test_the_settings_hide_the_same_classes(self):
        for setting in "HWIntrinsic", "SSE42", "AES", "AVX2", "AVX512":
            with self.subTest(setting):
                self.check([], "no method", **{f"DOTNET_Enable{setting}": "0"})


if __name__ == "__main__":
    unittest.main()
