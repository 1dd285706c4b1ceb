"""The Arm classes and the portable vectors against the stock runtime, under the same emulator."""

import functools
import os
import subprocess
import unittest
from pathlib import Path

from emulated import EMULATED, lines, processor, program
from harness import run, sdk

NAMES = """Abs Add AddSaturate AndNot Ceiling ConditionalSelect ConvertToDouble ConvertToInt32 ConvertToInt64
    ConvertToSingle ConvertToUInt32 ConvertToUInt64 Create CreateScalar Dot Equals EqualsAll EqualsAny
    ExtractMostSignificantBits Floor FusedMultiplyAdd GreaterThan GreaterThanOrEqualAll LessThan LessThanOrEqualAny Max
    Min Multiply Narrow NarrowWithSaturation Negate OnesComplement ShiftLeft ShiftRightArithmetic ShiftRightLogical
    Shuffle Subtract SubtractSaturate Sum ToScalar Truncate WidenLower WidenUpper Xor""".split()
CLASSES = ["AdvSimd", "Aes", "ArmBase", "Crc32", "Dp", "Rdm", "Sha1", "Sha256", "Sve."]
EVERYTHING = (*CLASSES, *(f"Vector{width}.{name}" for width in (64, 128) for name in NAMES))


@functools.cache
def stock(*arguments):
    """It has Sve only where the registers have 128 bits."""
    command = [EMULATED / "stock_host", Path(os.environ["CLARET_TEST_FRAMEWORK"]), program("cli/intrinsic_methods.cs")]
    settings = {"DOTNET_EnableArm64Sve2": "0", "DOTNET_EnableWriteXorExecute": "0",
                "DOTNET_GCHeapHardLimit": "20000000"}
    environment = sdk.clean_environment() | processor(128) | settings
    return lines(subprocess.run([*command, "--reflect", *arguments], env=environment, capture_output=True, text=True,
                                timeout=600))


class Methods(unittest.TestCase):
    def check(self, bits, *options):
        expected = stock(*EVERYTHING)
        found = lines(run(*options, program("cli/intrinsic_methods.cs"), *EVERYTHING, **processor(bits)))
        self.assertIn("Sve.IsSupported True", expected)
        self.assertGreater(sum(line.startswith("Sve.") for line in expected), 1500)
        self.assertEqual([pair for pair in zip(found, expected) if pair[0] != pair[1]][:10], [])
        self.assertEqual(len(found), len(expected))

    def test_every_method_in_baseline_code_with_long_registers(self):
        self.check(256, "--tier=baseline")

    def test_every_method_in_optimized_code(self):
        self.check(128, "--tier=optimized", "--verify-jit")

    def test_the_methods_that_the_stock_runtime_gets_wrong(self):
        self.assertEqual(lines(run(program("arm64/sve_models.cs"), **processor(256))), ["46 methods"])


if __name__ == "__main__":
    unittest.main()
