"""Builds the extension with the library inside it, from the sources beside this folder.

With SCALEBLOOM_SHARED=1 in the environment it links libscalebloom.so instead, as a distro would.
"""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
# An sdist has the library's sources inside it.
ROOT = HERE / "library" if (HERE / "library").is_dir() else HERE.parent
VERSION = re.findall(r"AC_INIT\(.*\[(.*)\]\)", (ROOT / "configure.ac").read_text())[0]


class SdistWithLibrary(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, [name for name in files if not os.path.isabs(name)])
        for path in [ROOT / "configure.ac", *ROOT.glob("include/*.h"), *ROOT.glob("lib/**/*.[ch]")]:
            copy = Path(base_dir, "library", path.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def pkg_config(option: str) -> list[str]:
    modules = ["libxxhash", "zlib", "nettle", "libmurmurhash", "jansson", "libutf8proc"]
    return subprocess.check_output(["pkg-config", option, *modules], text=True).split()


sources = sorted(HERE.glob("src/*.c"))
compiling = ["-std=c11", "-pthread", "-fopenmp-simd", "-D_DEFAULT_SOURCE", "-fvisibility=hidden",
             "-fno-tree-slp-vectorize", "-fno-plt", f"-I{ROOT / 'include'}"]
linking = ["-pthread", f"-Wl,--version-script={HERE / 'src/exports.map'}", "-lm"]
if os.environ.get("SCALEBLOOM_SHARED") == "1":
    linking += ["-lscalebloom"]
else:
    sources += sorted(ROOT.glob("lib/**/*.c"))
    # configure.ac and Makefile.am say what each of these is for.
    compiling += [f"-I{ROOT / 'lib'}", f'-DPACKAGE_VERSION="{VERSION}"', "-DSBF_INTEROP",
                  "-DWITH_UTF8PROC", "-D_FILE_OFFSET_BITS=64", "-ffp-contract=off", "-fno-wrapv",
                  "-fno-semantic-interposition", *pkg_config("--cflags")]
    compiling += ["-msse2", "-mfpmath=sse"] * bool(re.fullmatch("i.86", platform.machine()))
    linking += pkg_config("--libs")

setup(
    version=VERSION,
    license="BSD-2-Clause",
    cmdclass={"sdist": SdistWithLibrary},
    ext_modules=[Extension("scalebloom._core", [os.path.relpath(path, HERE) if HERE in path.parents
                                                else str(path) for path in sources],
                           depends=[str(path) for path in HERE.glob("src/*.h")],
                           extra_compile_args=compiling, extra_link_args=linking)],
)
