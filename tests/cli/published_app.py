"""The folder of an application that has settings, symbols, a satellite assembly and native libraries."""

import fcntl
import json
import shutil
import subprocess

from harness import BUILD, CC, TESTS, sdk

SOURCE = TESTS / "cli" / "published.cs"


def satellite():
    folder = BUILD / "satellite"
    assembly = folder / "published.resources.dll"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not assembly.exists():
            source = folder / "culture.cs"
            source.write_text('[assembly: System.Reflection.AssemblyCulture("fr")]')
            arguments = sdk.compiler_arguments([source], assembly)
            subprocess.run([sdk.dotnet(), sdk.compiler(), "-target:library", *arguments], check=True)
    return assembly


def compile_library(folder, name, text, *flags):
    subprocess.run([CC, "-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", folder / name, "-x", "c", "-", *flags],
                   input=text, text=True, check=True)


def lay_out(folder):
    """Returns the main assembly."""
    (folder / "fr").mkdir(parents=True)
    built = sdk.build([SOURCE], BUILD / "published")
    for suffix in (".dll", ".pdb"):
        shutil.copy(built.with_suffix(suffix), folder)
    shutil.copy(satellite(), folder / "fr")
    options = sdk.RUNTIME_CONFIG["runtimeOptions"] | {"configProperties": {"Greeting": "a=b"}}
    (folder / "published.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    compile_library(folder, "libinner.so.1", "int inner(void) { return 20; }")
    compile_library(folder, "libouter.so", "int inner(void); int outer(void) { return inner() + 1; }",
                    f"-L{folder}", "-l:libinner.so.1", "-Wl,-rpath,$ORIGIN")
    return folder / built.name


def line_number():
    return str(next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if '"line"' in line))
