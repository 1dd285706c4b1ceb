"""The .NET SDK as the tests use it: the C# compiler, and the stock runtime as an oracle."""

import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

RUNTIME_CONFIG = {
    "runtimeOptions": {"tfm": "net10.0", "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
}


def dotnet() -> Path:
    """The stock host, in the root folder of its install."""
    found = shutil.which("dotnet", path=os.environ.get("DOTNET_ROOT") or None)
    if not found:
        sys.exit("cannot find dotnet in DOTNET_ROOT or on PATH: run tools/install-dependencies")
    return Path(found).resolve()


@functools.cache
def newest(pattern: str) -> Path:
    """The path under the install that matches the pattern and has the highest version."""
    root = dotnet().parent
    matches = list(root.glob(pattern))
    if not matches:
        sys.exit(f"{root} has no {pattern}: a .NET 10 SDK is needed")
    return max(matches, key=lambda path: [int(number) for number in re.findall(r"\d+", str(path))])


def compiler() -> Path:
    return newest("sdk/10.*/Roslyn/bincore/csc.dll")


def compiler_arguments(sources: Sequence[Path], output: Path, optimize: bool = True) -> list[str]:
    references = sorted(newest("packs/Microsoft.NETCore.App.Ref/10.*/ref/net10.0").glob("*.dll"))
    return [
        "-nologo", "-noconfig", "-nostdlib", "-deterministic", "-unsafe", "-warnaserror", "-debug:portable",
        "-optimize+" if optimize else "-optimize-",
        f"-out:{output}",
        *(f"-reference:{reference}" for reference in references),
        *(str(source) for source in sources),
    ]


def build(sources: Sequence[Path], folder: Path, optimize: bool = True, flags: Sequence[str] = ()) -> Path:
    """Compiles a program named after its first source, unless the folder has it. Processes may race to do so."""
    folder.mkdir(parents=True, exist_ok=True)
    assembly = folder.resolve() / f"{sources[0].stem}.dll"
    resolved = [source.resolve() for source in sources]
    command = [str(dotnet()), str(compiler()), *compiler_arguments(resolved, assembly, optimize), *flags]
    inputs = [" ".join(command).encode(), *(source.read_bytes() for source in sources)]
    fingerprint = hashlib.sha256(b"\0".join(inputs)).hexdigest()
    with assembly.with_suffix(".stamp").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != fingerprint or not assembly.exists():
            stamp.truncate(0)
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode != 0:
                sys.exit(f"cannot compile {sources[0]}:\n{result.stdout}{result.stderr}")
            assembly.with_suffix(".runtimeconfig.json").write_text(json.dumps(RUNTIME_CONFIG))
            stamp.write(fingerprint)
    return assembly


def clean_environment() -> dict[str, str]:
    """This process's environment without the settings that would change what a test prints, and with no cache."""
    settings = ("DOTNET_", "COMPlus_", "CLARET_OPTIONS", "LC_", "LANG")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    return environment | {"DOTNET_ROOT": str(dotnet().parent), "LC_ALL": "C.UTF-8", "XDG_CACHE_HOME": os.devnull}


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: sdk.py SOURCE.cs FOLDER")
    build([Path(sys.argv[1])], Path(sys.argv[2]))
