"""Hatchling's hooks: the version comes from the header, and `make install` fills the package."""

import os
import re
import shutil
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class VersionHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        header = Path(self.root, "include/cucheck/base.h").read_text()
        metadata["version"] = ".".join(re.findall(r"define CUCHECK_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", header))


def replace_links(libraries: Path) -> None:
    """A wheel holds no symbolic links, and copies would be loaded as separate libraries."""
    for_linker = libraries / "libcucheck.so"
    soname = for_linker.readlink()
    for_linker.resolve().replace(libraries / soname)
    for_linker.unlink()
    for_linker.write_text(f"INPUT({soname})\n")


class MakeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Make allows no spaces in its paths, so all are relative, and a link leads to NVIDIA's wheels.
        folder = Path("build/pip", Path(os.environ.get("CC", "cc").split()[0]).name)
        stage, toolkit = self.root / folder / "stage", self.root / folder / "cuda"
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir(parents=True)
        toolkit.unlink(missing_ok=True)
        toolkit.symlink_to(str(metadata.distribution("nvidia-cuda-runtime").locate_file("nvidia/cu13")))

        settings = [f"BUILD={folder}", f"CUDA_HOME={folder}/cuda", f"DESTDIR={folder}/stage", "PREFIX="]
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        environment = {"CFLAGS": "-O2", **os.environ, "MAKEFLAGS": ""}
        subprocess.run(["make", jobs, *settings, "install"], cwd=self.root, env=environment, check=True)
        replace_links(stage / "lib")

        build_data["force_include"][str(stage)] = "cucheck"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
