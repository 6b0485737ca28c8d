"""Builds the extension with the library inside it, from the sources beside this folder.

With SCALEBLOOM_SHARED=1 in the environment it links libscalebloom.so instead, as a distro would.
"""

import os
import platform
import re
import subprocess
from pathlib import Path

from setuptools import Extension, setup

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION = re.findall(r"AC_INIT\(.*\[(.*)\]\)", (ROOT / "configure.ac").read_text())[0]


def pkg_config(option: str) -> list[str]:
    modules = ["libxxhash", "zlib", "nettle", "libmurmurhash", "jansson"]
    return subprocess.check_output(["pkg-config", option, *modules], text=True).split()


sources = sorted(HERE.glob("src/*.c"))
compiling = ["-std=c11", "-pthread", "-fopenmp-simd", "-D_DEFAULT_SOURCE",
             "-DPy_LIMITED_API=0x030b0000", f"-I{ROOT / 'include'}"]
linking = ["-pthread", f"-Wl,--version-script={HERE / 'src/exports.map'}"]
if os.environ.get("SCALEBLOOM_SHARED") == "1":
    linking += ["-lscalebloom"]
else:
    sources += sorted(ROOT.glob("lib/**/*.c"))
    # configure.ac and Makefile.am say what each of these is for.
    compiling += [f"-I{ROOT / 'lib'}", f'-DPACKAGE_VERSION="{VERSION}"', "-DSBF_INTEROP",
                  "-D_FILE_OFFSET_BITS=64", "-ffp-contract=off", "-fno-wrapv",
                  "-fno-tree-slp-vectorize", "-fvisibility=hidden",
                  "-fno-semantic-interposition", *pkg_config("--cflags")]
    compiling += ["-msse2", "-mfpmath=sse"] * bool(re.fullmatch("i.86", platform.machine()))
    linking += [*pkg_config("--libs"), "-lm"]

setup(
    version=VERSION,
    ext_modules=[Extension("scalebloom._core", [str(path) for path in sources],
                           depends=[str(path) for path in HERE.glob("src/*.h")],
                           extra_compile_args=compiling, extra_link_args=linking,
                           py_limited_api=True)],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
