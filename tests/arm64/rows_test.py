"""LLVM's disassembler reads back every row of jit/arm64/insns.def, simd.def and sve.def."""

import re
import subprocess
import unittest

from emulated import EMULATED

LLVM = ["llvm-mc-14", "--triple=aarch64", "--mattr=+v8.5a,+crypto,+crc,+dotprod,+rdm,+rcpc,+lse,+sve"]


def read_with_llvm(lines, *options):
    """How LLVM writes each line, or what it has against it. A line is given either as bytes or as text."""
    result = subprocess.run([*LLVM, *options], input="\n".join(lines), capture_output=True, text=True)
    remarks = {int(line) - 1: text for line, text in re.findall(r"^<stdin>:(\d+):\d+: (.*)$", result.stderr, re.M)}
    written = iter(" ".join(line.split("//")[0].split()) for line in result.stdout.splitlines()
                   if line.split("//")[0].strip() not in ("", ".text"))
    answers = []
    for number in range(len(lines)):
        remark = remarks.get(number, "")
        text = "" if "invalid instruction encoding" in remark or remark.startswith("error") else next(written)
        answers.append(remark or text)
    return answers


class Rows(unittest.TestCase):
    def test_llvm_agrees_on_what_each_word_means(self):
        self.check("print_rows")

    def test_llvm_agrees_on_every_variant_of_the_vector_instructions(self):
        self.assertEqual(self.check("print_simd_rows"), 0)

    def check(self, printer):
        """Returns how many of the words are reserved."""
        listing = subprocess.run([EMULATED / printer], capture_output=True, text=True, check=True).stdout
        samples = [line.split("\t") for line in listing.splitlines()]
        as_bytes = [" ".join(hex(byte) for byte in int(word, 16).to_bytes(4, "little")) for _, word, _ in samples]
        disassembled = read_with_llvm(as_bytes, "--disassemble")
        # Our text goes through LLVM too, which then picks the same aliases for both.
        assembled = read_with_llvm([text for _, _, text in samples])
        confirmed = set()
        wrong = []
        for (name, word, text), theirs, ours in zip(samples, disassembled, assembled):
            if theirs == ours:
                confirmed.add(name)
            elif not theirs.startswith("warning") and "unpredictable" not in ours:  # random fields may be reserved
                wrong.append(f"{name} {word}: {text!r} is {ours!r}, but the word is {theirs!r}")
        self.assertEqual(wrong, [])
        self.assertEqual(confirmed, {name for name, _, _ in samples})
        self.assertGreater(len(confirmed), 150)
        return sum(theirs != ours for theirs, ours in zip(disassembled, assembled))


if __name__ == "__main__":
    unittest.main()
