"""--isa and the stock runtime's settings put a ceiling on the instructions, and vectors work under each."""
# target: x64

import itertools
import unittest

from harness import BUILD, TESTS, run, sdk

LEVELS = ["sse2", "sse4", "avx2", "avx512"]


def report(*options, **variables):
    return run(*options, sdk.build([TESTS / "cli" / "isa.cs"], BUILD / "programs"), **variables).stdout


def supported(*options):
    return report(*options).splitlines()[2].split()[1:]


class Ceilings(unittest.TestCase):
    def test_each_level_hides_those_above_it(self):
        native = supported()
        for count, level in enumerate(LEVELS, 1):
            self.assertEqual(supported(f"--isa={level}"), native[:count] + ["False"] * (len(LEVELS) - count))

    def test_info_shows_what_is_left(self):
        self.assertRegex(run("--isa=sse2", "info").stdout, r"CPU features: sse2\nvectors: +accelerated up to 128 bits")

    def test_settings_do_what_they_do_on_the_stock_runtime(self):
        for name, value in [("EnableAVX512", "1"), ("EnableAVX512", "0"), ("EnableAVX2", "0"), ("EnableAVX", "0"),
                            ("EnableSSE42", "0"), ("EnableAES", "0"), ("EnableHWIntrinsic", "0"),
                            ("MaxVectorTBitWidth", "128"), ("MaxVectorTBitWidth", "512"),
                            ("PreferredVectorBitWidth", "128"), ("PreferredVectorBitWidth", "256")]:
            with self.subTest(name=name, value=value):
                setting = {f"DOTNET_{name}": value}
                self.assertEqual(report(**setting), report(runtime=sdk.dotnet(), **setting))

    def test_vectors_give_the_same_results_at_each_level(self):
        programs = TESTS / "programs"
        ceilings = [*(([f"--isa={level}"], {}) for level in LEVELS), ([], {"DOTNET_EnableAVX2": "0"})]
        tiers = [], ["--tier=optimized", "--jit-stress=1", "--verify-jit"]
        for name in ("vector-values", "vector-lanes", "vector-edges", "vector-programs"):
            sources = [programs / f"{name}.cs", *sorted(programs.glob("support/*.cs"))]
            assembly = sdk.build(sources, BUILD / "programs" / "isa")
            expected = (programs / f"{name}.expected").read_text()
            for (options, setting), tier in itertools.product(ceilings, tiers):
                with self.subTest(name=name, options=options, tier=tier):
                    self.assertEqual(run(*options, *tier, assembly, **setting).stdout, expected)


if __name__ == "__main__":
    unittest.main()
