"""The packaged extension in real VS Code. A failed test leaves its last screen in `last.png`."""

import csv
import json
import re
import subprocess
import threading
import zipfile

import pytest
from conftest import ASKDF, ROOT
from hub import MODEL, tiny_model
from playwright.sync_api import expect
from scripted import PATIENCE
from vscode import open_window, write_settings
from waiting import until

EXTENSION = ROOT / "editors" / "vscode"
TABLE = "städte.csv"
NOTEBOOK = "städte.csv.ask.py"
# A title line and a cell of two lines keep rows and lines apart.
CONTENT = (
    "Verkäufe 2023\r\n\r\nCity,Region,Sales\r\n"
    'Zürich 🙂,West,10\r\n"Neu\r\nUlm",Süd,20\r\nKöln,West,30\r\n東京,=1+1 <b>Ost</b>,5\r\nGenève,West,2\r\n'
).encode()
WEST = """def solution(df):
    # PLAN: Total Sales where Region is West.
    # FILTER: in the West
    rows = df[df['Region'] == 'West']
    # ANSWER
    return [rows['Sales'].sum()]
"""
BY_REGION = """def solution(df):
    # PLAN: Total Sales for each Region.
    # GROUP: total per Region
    totals = df.groupby('Region')['Sales'].sum()
    # ANSWER
    return totals
"""


def npm(*arguments):
    subprocess.run(["npm", "run", "--silent", *arguments], cwd=EXTENSION, check=True)


@pytest.fixture(scope="module")
def vsix():
    npm("package")
    return EXTENSION / "askdf.vsix"


@pytest.fixture
def folder(tmp_path):
    """A workspace with a table, and with an `askdf` of its own that must never run."""
    folder = tmp_path / "workspace"
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / "askdf").write_text(f"#!/bin/sh\ntouch {folder}/ran\n")
    (folder / "bin" / "askdf").chmod(0o755)
    (folder / TABLE).write_bytes(CONTENT)
    yield folder
    assert (folder / TABLE).read_bytes() == CONTENT
    assert not (folder / "ran").exists()


@pytest.fixture
def scripted(endpoint):
    return {"askdf.endpoint": endpoint.url, "askdf.model": "scripted", "askdf.effort": "fast"}


@pytest.fixture
def vscode(conda_program, vsix, tmp_path, folder, scripted):
    def start(settings=None, path=(ASKDF.parent,), beside=()):
        program = conda_program("code-server=4.114", "code-server")
        home = tmp_path / "home"
        home.mkdir()
        settings = scripted | (settings or {})
        return open_window(program, home, vsix, folder, [folder / "bin", *path], settings, beside=beside)

    return start


def test_the_manifest_has_the_declared_settings(tmp_path):
    npm("settings", "--", str(tmp_path / "package.json"))
    expected = (tmp_path / "package.json").read_text()
    assert (EXTENSION / "package.json").read_text() == expected, "run `npm run settings` in editors/vscode"


def test_ask_inspect_edit_and_cancel(vscode, endpoint, folder):
    with vscode() as window:
        page = window.page
        window.open(TABLE)
        expect(window.status).to_contain_text("scripted")
        expect(window.hover(window.line(TABLE, "Köln"), "City")).to_contain_text("5 distinct")
        assert endpoint.requests == []

        # The program streams as virtual text, and enters the file only at the end.
        release = threading.Event()
        endpoint.script({"text": WEST, "hold": release})
        window.ask("Total sales in the West, für 🙂?")
        until(lambda: "def" in window.card(NOTEBOOK))
        expect(window.line(NOTEBOOK, "# %%")).to_have_count(0)
        window.line(NOTEBOOK, "import numpy").click()
        page.keyboard.press("End")
        page.keyboard.insert_text("  # typed before")
        release.set()
        until(lambda: window.card(TABLE).startswith("Total sales in the West, für 🙂?\n42"))
        expect(window.line(NOTEBOOK, "# => 42")).to_be_visible()
        page.keyboard.insert_text(" and after")
        expect(window.line(NOTEBOOK, "import numpy as np # typed before and after")).to_be_visible()
        page.keyboard.press("Escape")
        until(lambda: window.card(TABLE) == "")
        expect(window.line(NOTEBOOK, "5 → 3 rows")).to_be_visible()
        expect(
            window.hover(window.line(NOTEBOOK, "# FILTER").get_by_text("FILTER"), "Genève")
        ).to_be_visible()

        window.line(NOTEBOOK, "# => 42").click()
        window.command("askdf: Show the Rows Behind This")
        until(lambda: window.highlighted(TABLE) == [3, 6, 8])

        window.line(NOTEBOOK, "# => 42").click()
        window.command("Change End of Line Sequence")
        window.prompt.locator(".monaco-list-row", has_text="CRLF").click()
        window.line(NOTEBOOK, "rows = df").get_by_text("'West'").dblclick()
        page.keyboard.insert_text("Süd")
        expect(window.line(NOTEBOOK, "stale")).to_be_visible()
        window.editor(NOTEBOOK).locator(".codelens-decoration a").get_by_text("Run", exact=True).click()
        expect(window.line(NOTEBOOK, "# => 20")).to_be_visible()
        expect(window.line(NOTEBOOK, "stale")).to_have_count(0)
        window.line(NOTEBOOK, "# => 20").click()
        window.command("askdf: Show the Rows Behind This")
        until(lambda: window.highlighted(TABLE) == [4, 5])
        window.line(NOTEBOOK, "# => 20").click()
        saved = window.save(folder / NOTEBOOK)
        assert f"# %% Total sales in the West, für 🙂?\n{WEST}".replace("'West'", "'Süd'") in saved.replace(
            "\r", ""
        )
        assert saved.count("\n") == saved.count("\r\n")

        endpoint.script({"text": BY_REGION, "hold": threading.Event()})
        window.ask("A slow question")
        until(lambda: "def" in window.card(NOTEBOOK))
        window.notification("Writing").get_by_role("button", name="Cancel").click()
        assert endpoint.abandoned.wait(PATIENCE)
        until(lambda: window.card(NOTEBOOK) == "")

        endpoint.script({"status": 400, "text": "[Click](command:workbench.action.closeAllEditors)"})
        window.line(NOTEBOOK, "# => 20").click()
        window.ask("A refused question")
        expect(window.notification("Click")).to_be_visible()
        expect(window.notification("Click").locator(".notification-list-item-message a")).to_have_count(0)
        window.command("Notifications: Clear All Notifications")

        endpoint.script(BY_REGION)
        window.line(NOTEBOOK, "# => 20").click()
        window.ask("Sales by region")
        window.line(NOTEBOOK, "return totals").click()
        window.command("askdf: Open This Cell's Result")
        grid = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(grid.locator("figure i")).to_have_count(3)
        grid.get_by_role("button", name="Sales").click()
        grid.get_by_role("button", name="Sales").click()
        expect(grid.locator("td:first-child")).to_have_text(["West", "Süd", "=1+1 <b>Ost</b>"])
        grid.get_by_role("button", name="Save as CSV").click()
        expect(window.prompt.locator("input[type=text]")).to_have_value(str(folder / "result.csv"))
        page.keyboard.press("Enter")
        until(lambda: (folder / "result.csv").exists() and (folder / "result.csv").stat().st_size)
        assert "'=1+1 <b>Ost</b>" in (folder / "result.csv").read_text()

        page.locator(".tab", has_text=NOTEBOOK).click()
        window.line(NOTEBOOK, "return totals").click()
        page.keyboard.press("Control+Z")
        expect(window.line(NOTEBOOK, "Sales by region")).to_have_count(0)
        expect(page.locator(".tab.dirty")).to_have_count(0)


def test_a_workspace_needs_trust_and_sets_nothing(vscode, endpoint, folder):
    (folder / ".vscode").mkdir()
    own = {"askdf.path": str(folder / "bin" / "askdf"), "askdf.model": "theirs", "askdf.review": False}
    (folder / ".vscode" / "settings.json").write_text(json.dumps(own))
    endpoint.script(WEST)
    with vscode({"security.workspace.trust.enabled": True, "askdf.review": True}) as window:
        page = window.page
        window.open(TABLE)
        expect(window.status).to_contain_text("scripted")
        window.command("askdf: Ask a Question")
        window.notification("untrusted").get_by_role("button", name="Manage Trust").click()
        assert endpoint.requests == []
        page.locator(".workspace-trust-buttons").get_by_role("button", name="Trust").first.click()
        expect(page.locator(".statusbar-item", has_text="Restricted Mode")).to_have_count(0)
        page.locator(".monaco-modal-editor-block .codicon-close").first.click()

        window.explorer(TABLE).click(button="right")
        page.get_by_role("menuitem", name="Ask a Question").hover()
        page.keyboard.press("Enter")
        window.reply("Ask about", "Total sales in the West?")
        expect(window.line("review.py", "rows['Sales'].sum()")).to_be_visible()
        expect(window.line(NOTEBOOK, "# =>")).to_have_count(0)
        window.prompt.locator(".monaco-list-row", has_text="Run it").click()
        expect(window.line(NOTEBOOK, "# => 42")).to_be_visible()
        assert {request["model"] for request in endpoint.requests} == {"scripted"}


def wheel(folder, tag):
    """A wheel whose `askdf` hands over to the one under test, so that pip needs no index."""
    path = folder / f"askdf-0-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("forward.py", f"import os, sys\ndef main(): os.execv({str(ASKDF)!r}, sys.argv)\n")
        archive.writestr("askdf-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: askdf\nVersion: 0\n")
        archive.writestr(
            "askdf-0.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr("askdf-0.dist-info/entry_points.txt", "[console_scripts]\naskdf = forward:main\n")
        archive.writestr("askdf-0.dist-info/RECORD", "")
    return str(path)


def test_first_use_asks_before_installing_or_downloading(vscode, endpoint, tmp_path, monkeypatch):
    for cache in ("ASKDF_CACHE", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(cache, str(tmp_path / "cache"))
    monkeypatch.setenv("HF_ENDPOINT", endpoint.url)
    (tmp_path / "python").mkdir()
    (tmp_path / "python" / "python3").symlink_to(ASKDF.with_name("python").resolve())
    with vscode({"askdf.endpoint": "", "askdf.model": ""}, path=[tmp_path / "python"]) as window:
        window.open(TABLE)
        expect(window.status).to_contain_text("not found")
        window.status.click()
        window.notification("was not found").get_by_role("button", name="Install").click()
        window.reply("Install askdf", wheel(tmp_path, "cp27-none-win32"))
        expect(window.notification("That wheel is for another system")).to_be_visible()

        window.command("askdf: Install the Server")
        window.reply("Install askdf", wheel(tmp_path, "py3-none-any"))
        expect(window.status).to_contain_text("not loaded")

        window.command("askdf: Ask a Question")
        window.reply("Ask about", "How many cities?")
        dialog = window.page.locator(".monaco-dialog-box", has_text="GB")
        dialog.get_by_role("button", name="Cancel").click()
        until(lambda: window.card(TABLE) == "")
        assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def python_extension(folder):
    """The least that a Python extension does: it starts a language server for every Python file."""
    manifest = {
        "name": "python-server",
        "publisher": "tests",
        "version": "0.0.1",
        "engines": {"vscode": "^1.91.0"},
        "activationEvents": ["onLanguage:python"],
        "main": "main.js",
    }
    library = json.dumps(str(EXTENSION / "package.json"))
    server = json.dumps({"command": str(ASKDF.with_name("ruff")), "args": ["server"]})
    main = f"""
        const {{ LanguageClient }} = require("module").createRequire({library})("vscode-languageclient/node");
        const options = {{ documentSelector: ["python"] }};
        exports.activate = () => new LanguageClient("ruff", {server}, options).start();
    """
    with zipfile.ZipFile(folder / "python.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/main.js", main)
    return folder / "python.vsix"


def test_download_ask_by_path_and_copy_beside_a_python_server(
    vscode, hub, endpoint, scripted, folder, tmp_path
):
    # Progress is reported once a megabyte, so these weights have three.
    hub.files, hub.faults = tiny_model(inner=8192), ["hold"]
    with vscode({"askdf.endpoint": "", "askdf.model": MODEL}, beside=[python_extension(tmp_path)]) as window:
        page = window.page

        def ask_by_path(question):
            window.command("askdf: Ask About a File")
            expect(window.prompt.locator(".monaco-list-row").first).to_contain_text("..")
            window.reply("Ask about a table", str(folder / TABLE))
            window.reply(f"Ask about {TABLE}", question)

        # The palette has the extension's commands only once it has started.
        window.open(TABLE)
        expect(window.status).to_contain_text("tiny · not loaded")
        window.command("View: Close All Editors")
        expect(window.editor(TABLE)).to_have_count(0)
        ask_by_path("How many cities?")
        consent = page.locator(".monaco-dialog-box", has_text=MODEL).get_by_role("button", name="Download")
        expect(consent).to_be_visible()
        assert hub.requests == []
        consent.click()
        progress = window.notification(f"Downloading {MODEL}")
        expect(progress).to_contain_text(re.compile(r"safetensors: [34]\d%"))
        # The small files before this one had each filled the bar.
        expect(progress.get_by_role("progressbar")).to_have_attribute(
            "aria-valuenow", re.compile(r"^[34]\d$")
        )
        hub.release.set()
        expect(window.status).to_contain_text(re.compile("tiny · (?!not loaded)"))
        expect(window.line(NOTEBOOK, "# %% How many cities?")).to_be_visible()
        expect(progress).to_have_count(0)
        window.line(NOTEBOOK, "# %% How many cities?").click()
        page.keyboard.press("Control+Z")

        write_settings(window.home, scripted)
        expect(window.status).to_contain_text("scripted")
        endpoint.script(BY_REGION)
        ask_by_path("Sales by region")
        expect(window.line(NOTEBOOK, "5 → 3 rows")).to_be_visible()
        expect(window.editor(TABLE)).to_have_count(0)

        window.line(NOTEBOOK, "return totals").click()
        window.command("askdf: Open This Cell's Result")
        grid = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        grid.get_by_role("button", name="Copy as CSV").click()
        copied = until(lambda: page.evaluate("navigator.clipboard.readText()"))
        rows = [["Region", "Sales"], ["'=1+1 <b>Ost</b>", "5"], ["Süd", "20"], ["West", "42"]]
        assert list(csv.reader(copied.splitlines())) == rows

        # Each server reports its own fault in the same edit.
        page.locator(".tab", has_text=NOTEBOOK).click()
        window.line(NOTEBOOK, "totals = df").click()
        page.keyboard.press("End")
        page.keyboard.insert_text(" + df['Salse'] + f'x'")
        window.command("Problems: Focus on Problems View")
        problems = page.locator(".markers-panel .monaco-list-row")
        for fault, server in [("Salse", "askdf"), ("F541", "Ruff")]:
            page.get_by_placeholder("Filter (e.g. text").fill(fault)
            expect(problems.filter(has_text=fault)).to_contain_text(server)
