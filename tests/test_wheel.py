"""The wheel, in an environment of its own outside the checkout. It borrows the other libraries from this one."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

from helpers import ROOT, environment


def test_the_wheel_has_every_file_and_runs(tmp_path):
    source = tmp_path / "source"
    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    files = [
        path.relative_to(source) for name in ("src", "conf") for path in (source / name).rglob("*") if path.is_file()
    ]
    assert {f"tonecast/{path.as_posix().removeprefix('src/')}" for path in files} <= set(
        zipfile.ZipFile(wheel).namelist()
    )
    shutil.rmtree(source)
    venv.create(home := tmp_path / "venv")
    subprocess.run([*pip, "--python", home / "bin/python", "install", "--no-deps", "--no-compile", wheel], check=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    command = [home / "bin/tonecast-train", "experiment=bvanet", "model=svm", "run_dir=run"]
    subprocess.run(command, cwd=tmp_path, env=environment({}), check=True)
    assert "Yes, for 3 of 4" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
