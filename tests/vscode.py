"""Real VS Code for the tests: code-server on loopback, driven in Chromium."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright
from scripted import PATIENCE
from waiting import until

QUIET = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

# Virtual text is the content of a pseudo-element, which no selector can match.
CARD_LINES = """editor => [...editor.querySelectorAll('.view-line span[class*=ced-]')]
    .map(span => getComputedStyle(span, '::after'))
    .sort((a, b) => parseFloat(a.top) - parseFloat(b.top))
    .map(style => style.content).filter(content => content.startsWith('"'))
    .map(content => content.slice(1, -1).replace(/\\\\(.)/g, '$1'))"""
HIGHLIGHTED_LINES = """editor => [...editor.querySelectorAll('.view-overlays .cdr[class*=ced-]')]
    .map(mark => Math.round(parseFloat(mark.parentElement.style.top) / mark.parentElement.offsetHeight))
    .sort((a, b) => a - b)"""


def code_server(program, home, *arguments):
    """The command line of a code-server that keeps all its state under `home`."""
    folders = ["--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
    return [program, "--config", home / "config.yaml", *folders, *arguments]


def environment(program, path):
    # With no gallery nothing is fetched, and a start from the command line keeps this PATH.
    path = os.pathsep.join([*map(str, path), str(program.parent), os.defpath])
    return {**os.environ, "PATH": path, "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}


@contextmanager
def open_window(program, home, vsix, folder, path, settings, size=(1400, 860), scale=1, beside=()):
    """Installs `vsix` and those `beside` it in a new profile, and opens `folder`. `path` is for PATH."""
    env = {**environment(program, path), "HOME": str(home), "PASSWORD": secrets.token_hex()}
    installs = [f"--install-extension={package}" for package in (vsix, *beside)]
    subprocess.run(code_server(program, home, *installs), env=env, check=True)
    write_settings(home, settings)
    flags = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
    log = home / "log.txt"
    with log.open("w") as output:
        server = subprocess.Popen(
            code_server(program, home, *flags), env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        url = until(lambda: re.search(r"listening on (http://127\S+)", log.read_text()))[1]
        with sync_playwright() as playwright:
            chromium = shutil.which("chromium")
            assert chromium, "The VS Code tests need Chromium; install it and put `chromium` on PATH."
            browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
            context = browser.new_context(
                viewport={"width": size[0], "height": size[1]},
                device_scale_factor=scale,
                permissions=["clipboard-read", "clipboard-write"],
                reduced_motion="reduce",
            )
            context.set_default_timeout(PATIENCE * 1000)
            expect.set_options(timeout=PATIENCE * 1000)
            context.request.post(f"{url}login", form={"password": env["PASSWORD"]})
            page = context.new_page()
            page.goto(f"{url}?folder={folder}")
            try:
                yield Window(page, home)
            finally:
                page.screenshot(path=home / "last.png")
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def write_settings(home, settings):
    # A browser window is a remote one, which takes machine-scoped settings from the machine's file.
    for scope in ("User", "Machine"):
        (home / "data" / scope).mkdir(parents=True, exist_ok=True)
        (home / "data" / scope / "settings.json").write_text(json.dumps({**QUIET, **settings}))


class Window:
    def __init__(self, page, home):
        self.page = page
        self.home = home
        self.status = page.locator(".statusbar-item", has_text="askdf:").first
        self.prompt = page.locator(".quick-input-widget")

    def explorer(self, name):
        return self.page.get_by_role("treeitem", name=name, exact=True)

    def open(self, name):
        self.explorer(name).dblclick()
        expect(self.editor(name)).to_be_visible()

    def editor(self, name):
        return self.page.locator(f'.editor-instance > .monaco-editor[data-uri$="/{quote(name)}"]')

    def line(self, name, text):
        return self.editor(name).locator(".view-line", has_text=text).first

    def card(self, name):
        return "\n".join(self.editor(name).evaluate(CARD_LINES))

    def highlighted(self, name):
        return self.editor(name).evaluate(HIGHLIGHTED_LINES)

    def notification(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    def command(self, title):
        self.page.keyboard.press("F1")
        self.prompt.locator("input[type=text]").fill(f">{title}")
        self.prompt.locator(".monaco-list-row", has_text=title).first.click()

    def reply(self, title, text):
        """Fills in the input box with this title."""
        expect(self.prompt.locator(".quick-input-title")).to_contain_text(title)
        self.prompt.locator("input[type=text]").fill(text)
        self.page.keyboard.press("Enter")

    def ask(self, question):
        self.page.keyboard.press("Control+K")
        self.page.keyboard.press("A")
        self.reply("Ask about", question)

    def hover(self, target, text):
        """Rests the mouse on `target` until a hover with this text shows."""
        hover = self.page.locator(".monaco-hover:visible", has_text=text)

        def shows():
            self.page.mouse.move(0, 0)
            target.hover(position={"x": 12, "y": 6})
            self.page.wait_for_timeout(1500)
            return hover.count()

        until(shows)
        return hover

    def save(self, file):
        """Saves the active editor, which has changes, and gives the file's text."""
        self.page.keyboard.press("Control+S")
        expect(self.page.locator(".tab.dirty", has_text=file.name)).to_have_count(0)
        return file.read_bytes().decode()
