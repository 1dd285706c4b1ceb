#!/usr/bin/env python3
"""Runs the fuzz targets of tests/fuzz, or replays their seeds and what they once found."""

import argparse
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sdk

TESTS = Path(__file__).resolve().parents[1]
FUZZ = TESTS / "fuzz"
TARGETS = re.findall(r"^FUZZ_TARGET\((\w+)\)", (FUZZ / "targets.def").read_text(), re.MULTILINE)
LIMITS = ["-timeout=60", "-rss_limit_mb=3000", "-malloc_limit_mb=1000", "-detect_leaks=0"]
# Weighing inputs by entropy visits each rare feature for each feature of a run, and a compiler has thousands of both.
SEARCH = ["-entropic=0", "-print_funcs=0", "-print_final_stats=1"]


def text(value: str) -> bytes:
    return bytes([len(value)]) + value.encode()


def attribute_blobs() -> Iterator[bytes]:
    """A blob for each constructor in driver.cs, after the byte that picks it."""
    def number(value: int) -> bytes:
        return struct.pack("<i", value)

    def field(tag: bytes, name: str, value: bytes) -> bytes:
        return b"\x53" + tag + text(name) + value

    wide = b"\x55" + text("Wide, driver")
    a_type = text("System.Collections.Generic.List`1[[System.Int32[]]]")
    values = number(3) + b"\x08" + number(1) + b"\x50" + a_type + b"\x1d\x0e" + number(1) + text("a")
    cases: list[tuple[bytes, list[bytes]]] = [
        (b"", [field(b"\x08", "Number", number(1)), field(b"\x51", "Any", wide + bytes(8)),
               b"\x54\x0e" + text("Text") + b"\xff", b"\x54\x1d" + wide + text("Wides") + number(1) + bytes(8)]),
        (b"\x1d\x51" + values, []),
        (bytes(20) + text("text"), []),
        (a_type + number(1) + number(7) + values + number(1) + a_type + number(-1), []),
        (number(4), [b"\x54\x02" + text("AllowMultiple") + b"\1", b"\x54\x02" + text("Inherited") + b"\0"]),
        (number(8), [field(b"\x08", "MethodCodeType", number(0))]),
        (text("none"), [field(b"\x0e", "EntryPoint", text("f")), field(b"\x02", "BestFitMapping", b"\1")]),
        (number(0), [field(b"\x08", name, number(4)) for name in ("Pack", "Size", "CharSet")]),
        (number(8), []),
        (number(0x17), [field(b"\x08", "SizeConst", number(4)), field(b"\x0e", "MarshalType", text("Small"))]),
        (text("01234567-89ab-cdef-0123-456789abcdef"), []),
        (number(3), []),
    ]
    for choice, (fixed, named) in enumerate(cases):
        yield bytes([choice, 1, 0]) + fixed + struct.pack("<H", len(named)) + b"".join(named)


def requests() -> Iterator[bytes]:
    """One of each command that the diagnostics port serves."""
    def request(command: int, payload: bytes = b"") -> bytes:
        return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), command >> 8, command & 255, 0) + payload

    def string(value: str) -> bytes:
        return struct.pack("<I", len(value) + 1) + (value + "\0").encode("utf-16-le")

    provider = struct.pack("<IQI", 1, 1, 5) + string("Microsoft-Windows-DotNETRuntime") + string('a="b;c";d=e')
    buffer = struct.pack("<II", 1, 1)
    yield request(0x201, bytes(8))
    for command, choices in ((0x202, 0), (0x203, 1), (0x204, 2), (0x205, 9)):
        yield request(command, buffer + bytes(choices) + provider)
    yield request(0x206, bytes(4) + buffer + bytes(9) + provider + struct.pack("<BII", 1, 1, 2))
    yield from (request(command) for command in (0x400, 0x401, 0x402, 0x404, 0x408))


def images(programs: list[Path]) -> Iterator[bytes]:
    """A file of one block that has only an index, and what runs of some test programs leave in the cache."""
    yield (b"claretim".ljust(80, b"\0") + struct.pack("<II", 4096, 2)).ljust(5000, b"\0")
    with tempfile.TemporaryDirectory() as cache:
        for program in (path for path in programs if path.stem in ("casts", "exception-order")):
            subprocess.run([program.parents[1] / "claret", program], stdout=subprocess.DEVNULL, check=True,
                           env=sdk.clean_environment() | {"XDG_CACHE_HOME": cache})
        yield from (path.read_bytes() for path in Path(cache).rglob("*.image"))


def seeds(target: str, assemblies: list[Path]) -> Iterator[bytes]:
    if target == "attributes":
        return attribute_blobs()
    if target == "diagnostics":
        return requests()
    if target == "images":
        return images(assemblies)
    return (path.with_suffix(".pdb" if target == "symbols" else ".dll").read_bytes() for path in assemblies)


def write_seeds(folder: Path, contents: Iterator[bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for index, content in enumerate(contents):
        (folder / str(index)).write_bytes(content)


def run(target: str, options: argparse.Namespace, driver: Path) -> bool:
    work = options.build / "fuzzing" / target
    programs = [] if options.replay else sorted(options.programs.glob("*.dll"))
    write_seeds(work / "seeds", seeds(target, [driver, *programs]))
    known = [folder for folder in (work / "seeds", FUZZ / "findings" / target) if folder.exists()]
    if options.replay:
        arguments = [str(path) for folder in known for path in sorted(folder.iterdir())]
    else:
        (work / "corpus").mkdir(exist_ok=True)
        arguments = [f"-max_total_time={options.seconds}", *SEARCH, f"-artifact_prefix={work}/",
                     str(work / "corpus"), *map(str, known)]
    environment = sdk.clean_environment() | {"CLARET_FUZZ_DRIVER": str(driver), "DOTNET_EnableDiagnostics": "0",
                                             "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=32",
                                             "UBSAN_OPTIONS": "print_stacktrace=1"}
    command = [str(options.build / "fuzz"), f"--target={target}", *LIMITS, *arguments]
    return subprocess.run(command, env=environment).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build-sanitized")
    parser.add_argument("--programs", type=Path, default=TESTS.parent / "build" / "programs",
                        help="the compiled test programs, which are seeds")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--replay", action="store_true", help="run the known inputs once, and make no others")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {', '.join(unknown)}")
    driver = sdk.build([FUZZ / "driver.cs"], options.build / "fuzzing")
    failed = [target for target in options.targets or TARGETS if not run(target, options, driver)]
    sys.exit(f"fuzz targets that found a fault: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
