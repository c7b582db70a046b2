"""Compiles the Go library into the wheel."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "./python/libkernelnet"
MACOS = os.environ.get("MACOSX_DEPLOYMENT_TARGET", "12.0")  # the oldest that Go supports


class GoLibrary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        module = Path(self.root).parent
        if not (module / "go.mod").exists() or not shutil.which("go"):
            raise RuntimeError("building kernelnet needs Go, a C compiler and a whole checkout")
        if version == "editable":
            raise RuntimeError("kernelnet holds a compiled library; install it without -e")
        self.scratch = tempfile.TemporaryDirectory()
        library = Path(self.scratch.name, "libkernelnet" + library_suffix())
        flags = ["-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-ldflags=-s -w"]
        go(module, "build", *flags, "-o", str(library), PACKAGE)
        licences = Path(self.scratch.name, "THIRD_PARTY_LICENSES")
        licences.write_bytes(third_party_licences(module))

        build_data["force_include"] |= {str(f): f"kernelnet/{f.name}" for f in (library, licences)}
        # The library uses nothing of Python's, so one wheel serves all its versions.
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def go(module: Path, *arguments: str) -> str:
    env = os.environ | {"CGO_ENABLED": "1", "MACOSX_DEPLOYMENT_TARGET": MACOS}
    return subprocess.check_output(["go", *arguments], cwd=module, env=env, encoding="utf-8")


def library_suffix() -> str:
    return {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")


def platform_tag() -> str:
    if sys.platform == "darwin":  # where Python may be universal, and the library is not
        return f"macosx_{MACOS.split('.')[0]}_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


def third_party_licences(module: Path) -> bytes:
    """Returns the notices that a binary copy must carry."""
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    listed = go(module, "list", "-deps", "-f", template, PACKAGE).splitlines()
    folders = dict(line.split(" ", 1) for line in listed if line)
    folders["Go"] = go(module, "env", "GOROOT").strip()
    folders["built-in data"] = str(module / "dataset" / "data")
    return b"".join(
        f"\n==== {name} ====\n\n".encode() + file.read_bytes()
        for name, folder in sorted(folders.items())
        for pattern in ("LICEN[CS]E*", "COPYING*", "NOTICE*")
        for file in sorted(Path(folder).glob(pattern))
    )
