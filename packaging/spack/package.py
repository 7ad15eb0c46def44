"""Spack's recipe for lanltrace. docs/install.md says how to use it."""

from __future__ import annotations

from spack.package import depends_on, license, requires, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Lanltrace(MakefilePackage):
    """Trace the I/O, stacks and MPI calls of parallel jobs, with no recompiling and no root."""

    # The source is a checkout, given to `spack develop`.
    manual_download: bool = True

    license("BSD-3-Clause")

    version("0.1.0")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for the demangler in its library
    depends_on("pkgconfig", type="build")
    depends_on("elfutils@0.171:")
    depends_on("jansson")
    depends_on("libseccomp")
    depends_on("libuv")
    depends_on("msgpack-c")
    depends_on("nettle")
    depends_on("pcre2@10.30:")
    depends_on("libdeflate")
    depends_on("zstd@1.3.4:")
    depends_on("zycore-c", when="target=x86_64:")
    depends_on("zydis@4", when="target=x86_64:")

    @property
    def install_targets(self) -> list[str]:
        return ["install", f"PREFIX={self.prefix}"]
