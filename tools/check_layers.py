#!/usr/bin/env python3
"""Checks that each folder of src includes only the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first, as in docs/architecture.md.
LAYERS = ["base", "os", "abi", "metadata", "types", "gc", "jit", "vm",
          "interop", "image", "trace", "check", "corelib", "host", "embed", "cli"]
# The collector knows objects only by size and reference map.
FORBIDDEN = {("gc", "metadata"), ("gc", "types")}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def complaint(layer: str, quoted: bool, header: str) -> str | None:
    parts = header.split("/")
    if ".." in parts or (quoted and parts[0] not in LAYERS):
        return f"{header} should be named from src, starting with its layer"
    if parts[0] in LAYERS[LAYERS.index(layer) + 1:] or (layer, parts[0]) in FORBIDDEN:
        return f"{layer} may not include {header}"
    return None


def violations(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*")):
        if path.suffix not in (".c", ".h", ".def", ".S"):
            continue
        layer = path.relative_to(source).parts[0]
        if layer not in LAYERS:
            yield f"{path}: {layer} is not a layer"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            match = INCLUDE.match(line)
            if match and (message := complaint(layer, match[1] == '"', match[2])):
                yield f"{path}:{number}: {message}"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
    sys.exit("\n".join(found) or 0)
