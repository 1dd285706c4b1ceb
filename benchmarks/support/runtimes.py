"""The runtimes that are compared: how a program is compiled for each, and how a run of it is timed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import sdk

MONO_LIBRARIES = Path("/usr/lib/mono/4.5")


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_mib: float


def run(command: Sequence[str | Path], settings: Mapping[str, str] = {}) -> Run:
    """Runs a process to its end. Unless the settings name one, claret has no cache."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, env={**sdk.clean_environment(), **settings}, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} ended with status {process.returncode}:\n{text}")
    return Run(text, seconds, usage.ru_maxrss / 1024)


def has_mono() -> bool:
    return shutil.which("mono") is not None and (MONO_LIBRARIES / "System.Core.dll").exists()


def build_for_mono(sources: Sequence[Path], folder: Path) -> Path:
    """The same compiler and sources, against Mono's class library and with MONO defined."""
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / f"{sources[0].stem}.exe"
    if not program.exists() or program.stat().st_mtime < max(source.stat().st_mtime for source in sources):
        references = [f"-reference:{MONO_LIBRARIES / name}.dll" for name in ("mscorlib", "System", "System.Core")]
        options = ["-nologo", "-noconfig", "-nostdlib", "-unsafe", "-optimize+", "-define:MONO", f"-out:{program}"]
        run([sdk.dotnet(), sdk.compiler(), *options, *references, *sources])
    return program


def describe(with_mono: bool) -> str:
    """The runtimes, the machine, and how busy it is."""
    facts = dict(line.split(":", 1) for line in Path("/proc/cpuinfo").read_text().splitlines() if ":" in line)
    processor = next((name.strip() for key, name in facts.items() if key.startswith("model name")), os.uname().machine)
    stock = f"Stock is .NET {sdk.newest('shared/Microsoft.NETCore.App/10.*').name}"
    mono = f", and Mono is {run(['mono', '--version=number']).output.strip()}" if with_mono else ""
    machine = f"The machine has {len(os.sched_getaffinity(0))} processors ({processor})"
    return f"{stock}{mono}.\n{machine}, and its load average was {os.getloadavg()[0]:.1f} when the run ended."
