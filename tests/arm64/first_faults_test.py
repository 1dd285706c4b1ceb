"""SVE's first-fault register is a value of the method, which nothing else changes."""

import itertools
import unittest

from emulated import lines, processor, program
from harness import run


class FirstFaults(unittest.TestCase):
    def check(self, bits, *options):
        with self.subTest(bits=bits, options=options):
            result = run(*options, program("arm64/first_faults.cs"), **processor(bits))
            self.assertEqual(lines(result), [f"55 loads, in registers of {bits} bits"])

    def test_it_outlasts_a_collection_at_every_safepoint(self):
        for bits, tier in itertools.product((128, 256), ("baseline", "optimized")):
            self.check(bits, f"--tier={tier}", "--gc-stress=all", "--verify-heap", "--verify-jit")

    def test_it_fits_its_place_in_the_frame_at_the_greatest_length(self):
        for tier in "baseline", "optimized":
            self.check(2048, f"--tier={tier}")

    def test_inlining_and_the_choice_of_passes_do_not_change_it(self):
        for seed in 1, 2, 3:
            self.check(256, "--tier=optimized", f"--jit-stress={seed}", "--verify-jit")

    def test_a_replacement_takes_it_over(self):
        result = run("--verify-jit", "--dump=FirstFaults::Replaced", program("arm64/first_faults.cs"), "replaced",
                     **processor(256))
        self.assertIn("; FirstFaults::Replaced, optimized code", lines(result))
        self.assertEqual([line for line in lines(result) if line.startswith("replaced") or " loads, " in line],
                         ["3 loads, in registers of 256 bits"])


if __name__ == "__main__":
    unittest.main()
