"""What the command-line tests share. CLARET_TEST_BUILD names the build folder.
For a cross build, CLARET_TEST_RUNTIME starts its claret and CLARET_TEST_EMULATOR any arm64 program, CLARET_TEST_CC
compiles one, and CLARET_TEST_FRAMEWORK is the folder of the class library."""

import os
import platform
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "tools"))

import sdk  # noqa: E402

BUILD = Path(os.environ.get("CLARET_TEST_BUILD", TESTS.parent / "build")).resolve()
CLARET = Path(os.environ.get("CLARET_TEST_RUNTIME", BUILD / "claret"))
CC = os.environ.get("CLARET_TEST_CC", "cc")
EMULATOR = shlex.split(os.environ.get("CLARET_TEST_EMULATOR", ""))
TARGET = "arm64" if EMULATOR or platform.machine() == "aarch64" else "x64"
FRAMEWORK = Path(os.environ.get("CLARET_TEST_FRAMEWORK") or sdk.newest("shared/Microsoft.NETCore.App/10.*"))
# Settings that take extensions from generated code, on any processor that the tests run on.
FEWER_EXTENSIONS = {"CLARET_OPTIONS": "--isa=sse2"} if TARGET == "x64" else {"DOTNET_EnableHWIntrinsic": "0"}

x64_only = unittest.skipUnless(TARGET == "x64", "it is about x86-64")


def is_for_arm64(program):
    if not os.path.isfile(program):
        return False
    with open(program, "rb") as file:
        header = file.read(20)
    return header[:4] == b"\x7fELF" and header[18:] == b"\xb7\0"


def probe():
    return sdk.build([TESTS / "cli" / "probe.cs"], BUILD / "programs")


def run(*arguments, runtime=CLARET, **variables):
    command = [*(EMULATOR if is_for_arm64(runtime) else []), runtime, *arguments]
    return subprocess.run(command, env=sdk.clean_environment() | variables, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", errors="replace", timeout=600)
