"""The shrinker of random programs only makes cuts that are still C#."""

import unittest

from harness import CLARET

import random_programs
from random_source import Generator


class Shrinker(unittest.TestCase):
    def test_cuts_compile_and_agree(self):
        case = Generator(142).case()
        cuts = list(case.smaller())[::8]
        self.assertGreater(len(cuts), 10)
        self.assertEqual(random_programs.differences(cuts, str(CLARET), ["--tier=optimized"]), {})


if __name__ == "__main__":
    unittest.main()
