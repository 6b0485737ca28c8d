"""The sdist and the wheel are complete."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def test_a_wheel_from_the_sdist_works_away_from_the_checkout(tmp_path):
    for name in "python", "lib", "include":
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    shutil.copy(ROOT / "configure.ac", tmp_path / "checkout")
    # Without optimisation it builds in a fraction of the time.
    environment = {**os.environ, "PYTHONPATH": "site", "CFLAGS": "-O0 -g0 -DSBF_UNROLL_GROUP="}

    def run(*arguments):
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)

    run("-m", "build", "--no-isolation", "-o", ".", "checkout/python")
    shutil.rmtree(tmp_path / "checkout")
    wheel, = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        texts = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert b"Redistribution" in texts["COPYING"] and b"import scalebloom" in texts["METADATA"]
    run("-m", "pip", "install", "--no-index", "--target", "site", wheel)
    run("-c", "import scalebloom\n"
              "with scalebloom.open('f', rate=1e-9, ignore_case=True) as seen:\n"
              "    assert list(seen.add_many([('Ä', 1), ('ä', 1)])) == [True, False]")
