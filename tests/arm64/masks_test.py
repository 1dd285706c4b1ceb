"""SVE's masks are right in predicate registers and in spill slots, whatever the length of the registers."""

import itertools
import unittest

from emulated import lines, processor, program
from harness import run


class Masks(unittest.TestCase):
    def check(self, count, bits, options, *arguments):
        with self.subTest(bits=bits, options=options):
            result = run("--verify-jit", *options, program("arm64/masks.cs"), *arguments, **processor(bits))
            self.assertEqual(lines(result), [f"{count} checks"])

    def test_selections_that_are_merged_into_an_operation(self):
        self.check(242, 256, ["--tier=optimized"])

    def test_across_safepoints(self):
        for bits, tier in itertools.product((128, 256, 2048), ("baseline", "optimized")):
            self.check(69, bits, [f"--tier={tier}", "--gc-stress=sites"], "flow")

    def test_with_few_registers(self):
        for seed in 1, 2, 3, 4:
            self.check(69, 2048, ["--tier=optimized", f"--jit-stress={seed}"], "flow")


if __name__ == "__main__":
    unittest.main()
