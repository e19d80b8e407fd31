"""Fixtures for the end-to-end tests, which run the `askdf` installed beside this Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hub import Hub
from scripted import PATIENCE, Endpoint

ASKDF = Path(sys.executable).with_name("askdf")
ROOT = Path(__file__).parent.parent
TABLES = ROOT / "tests" / "tables"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
BUILD = Path(os.environ.get("CARGO_TARGET_DIR") or CACHE / "askdf-build")


@pytest.fixture(autouse=True)
def isolated_user(tmp_path_factory, monkeypatch):
    """Keeps the developer's settings, history and converted models out of every test."""
    home = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith("ASKDF_") or name in ("NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ASKDF_CONFIG", str(home / "config.toml"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("ASKDF_CACHE", str(BUILD / "test-models"))
    monkeypatch.setenv("PATH", f"{ASKDF.parent}{os.pathsep}{os.environ['PATH']}")
    return home


@pytest.fixture(autouse=True)
def tables_unchanged():
    before = {path: path.read_bytes() for path in TABLES.rglob("*") if path.is_file()}
    yield
    assert [path for path, content in before.items() if path.read_bytes() != content] == []


@pytest.fixture
def orders(tmp_path, request):
    """A copy of orders.csv, which must end the test unchanged unless the test is marked `changes_table`."""
    path = Path(shutil.copy(TABLES / "orders.csv", tmp_path))
    yield path
    if not request.node.get_closest_marker("changes_table"):
        assert path.read_bytes() == (TABLES / "orders.csv").read_bytes()


@pytest.fixture
def endpoint():
    server = Endpoint()
    yield server
    server.close()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("ASKDF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.close()


@pytest.fixture(scope="session")
def askdf():
    """Runs the command. `env` adds to the environment; other keywords go to `subprocess.run`."""

    def run(*args, input=None, env=None, timeout=5 * PATIENCE, **options):
        return subprocess.run(
            [ASKDF, *map(str, args)],
            input=input or "",
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            **options,
        )

    return run


@pytest.fixture(scope="session")
def conda_program():
    """The path of a conda-forge program, installed on first use: `conda_program("nvim=0.12", "nvim")`."""

    def install(package, program):
        if not shutil.which("micromamba"):
            pytest.skip(f"{package} is installed with micromamba; get that from https://mamba.readthedocs.io")
        folder = subprocess.check_output([ROOT / "scripts" / "conda-install", package], text=True)
        return Path(folder.strip()) / program

    return install
