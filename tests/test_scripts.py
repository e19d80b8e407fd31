"""`./run` and `tests/run` on a machine that lacks what they need."""

import shutil
import subprocess

import pytest
from conftest import ROOT


@pytest.mark.parametrize("script", ["run", "tests/run"])
def test_every_missing_prerequisite_is_named(tmp_path, script):
    clone, programs = tmp_path / "clone", tmp_path / "bin"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    (clone / "tests").mkdir()
    for name in (script, "Cargo.toml"):
        shutil.copy(ROOT / name, clone / name)
    programs.mkdir()
    for name in ("bash", "cat", "cut", "dirname", "sed", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    env = {"PATH": str(programs), "HOME": str(tmp_path)}
    done = subprocess.run([clone / script], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert [words for words in ("Python 3.10", "python.org", "rustup.rs") if words not in done.stderr] == []
