"""The plugin in a real, headless Neovim, driven by keys."""

import contextlib
import threading
import time

import psutil
import pynvim
import pytest
from conftest import ROOT
from lsp_client import PATIENCE
from lsp_fixtures import BY_REGION, HEADER, QUESTION, WEST, cell, notebook_of, write_notebook

PLUGIN = ROOT / "editors" / "neovim"


class Neovim:
    def __init__(self, program, folder):
        startup = f"lua vim.opt.runtimepath:prepend([[{PLUGIN}]]); vim.fn.chdir([[{folder}]])"
        self.api = pynvim.attach(
            "child", argv=[program, "--clean", "-n", "--embed", "--headless", "--cmd", startup]
        )
        self.lua = self.api.exec_lua
        self.lua("_G.notices = {}; vim.notify = function(text) table.insert(notices, text) end")
        self.api.options["columns"] = 160

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, (self.notices(), self.api.command_output("messages"))
            time.sleep(0.02)
        return result

    def keys(self, keys):
        self.api.input(keys)

    def edit(self, path):
        self.lua("vim.cmd.edit(vim.fn.fnameescape(...))", str(path))
        self.wait(lambda: self.lua("return #vim.lsp.get_clients({name = 'askdf', bufnr = 0})"))

    def buffer(self, path):
        return next((buffer for buffer in self.api.buffers if buffer.name == str(path)), None)

    def text(self, path):
        return "".join(f"{line}\n" for line in self.buffer(path) or [])

    def notices(self):
        return "\n".join(self.lua("return notices"))

    def marks(self, path, space):
        buffer, space = self.buffer(path), self.api.api.create_namespace(f"askdf.{space}")
        return buffer.api.get_extmarks(space, 0, -1, {"details": True}) if buffer else []

    def virtual_lines(self, path, space):
        return [line[1][0] for mark in self.marks(path, space) for line in mark[3]["virt_lines"]]

    def hints(self):
        return [
            hint["inlay_hint"]["label"] for hint in self.lua("return vim.lsp.inlay_hint.get({bufnr = 0})")
        ]

    def drawn_hints(self, path):
        self.api.command("redraw")
        marks = self.buffer(path).api.get_extmarks(-1, 0, -1, {"details": True})
        return "".join(text for mark in marks for text, *_ in mark[3].get("virt_text", []))

    def hover(self, search):
        self.keys(f"gg/{search}<CR>K")
        window = self.wait(lambda: self.lua("return vim.b.lsp_floating_preview"))
        self.wait(lambda: not self.lua("return vim.wo[...].wrap", window))
        lines = self.lua(
            "return vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(...), 0, -1, false)", window
        )
        self.lua("vim.api.nvim_win_close(..., true); vim.b.lsp_floating_preview = nil", window)
        return "\n".join(lines)

    def act(self, title):
        chosen = f"function(action) return action.title == {title!r} end"
        self.lua(f"vim.lsp.buf.code_action({{apply = true, filter = {chosen}}})")


@pytest.fixture
def neovim(conda_program, endpoint, monkeypatch, tmp_path):
    for name, value in {**endpoint.env, "ASKDF_EFFORT": "fast"}.items():
        monkeypatch.setenv(name, value)
    editor = Neovim(str(conda_program("nvim=0.12", "nvim")), tmp_path)
    yield editor
    started = psutil.Process(editor.api.call("getpid")).children(recursive=True)
    errors = editor.api.vvars["errmsg"]
    with contextlib.suppress(EOFError):
        editor.api.quit()
    editor.api.close()
    _, alive = psutil.wait_procs(started, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert errors == ""


def test_ask_hover_edit_run_again_and_evidence(neovim, endpoint, tmp_path):
    table = tmp_path / "städte 2024.csv"
    text = 'Städte\n\nOrt 🏙,Notiz,Land\nKöln,"am\nRhein",Süß😀\nLyon,Seide,Öl\nBonn,alt,Süß😀\n'
    original = text.replace("\n", "\r\n").encode()
    table.write_bytes(original)
    program = WEST.replace("Region", "Land").replace("'West'", "'Süß😀'")
    endpoint.script(program)
    question, notebook = "Wie viele in Süß😀?", notebook_of(table)

    neovim.edit(table)
    assert "Land · text" in neovim.hover("Land")
    neovim.keys(f":Ask {question}<CR>")
    neovim.wait(lambda: neovim.virtual_lines(table, "answer")[:2] == [question, "2"])
    assert neovim.marks(table, "answer")[0][1] == 2
    assert neovim.api.current.buffer.name == str(table) and len(neovim.api.windows) == 2
    assert f"\n# %% {question}\n{program}\naskdf.show(solution, df)\n# => 2\n" in neovim.text(notebook)
    assert neovim.api.vars["askdf_status"].startswith("scripted")

    neovim.keys("<C-w>l")
    neovim.wait(lambda: "3 → 2 rows" in neovim.hints())
    assert "Bonn" in neovim.hover("FILTER")
    neovim.keys("/=> 2<CR>grr")
    listed = neovim.wait(lambda: neovim.api.call("getqflist"))
    assert [row["lnum"] for row in listed] == [4, 7]
    assert [(mark[1], mark[3]["end_row"]) for mark in neovim.marks(table, "evidence")][0] == (3, 5)

    neovim.keys(":cclose<CR>")
    neovim.api.current.window = next(it for it in neovim.api.windows if it.buffer.name == str(notebook))
    neovim.keys(":%s/'Süß😀'/'Öl'/<CR>")
    neovim.wait(lambda: neovim.hints() == ["stale: the code has changed"])
    neovim.keys(":Askdf run<CR>")
    neovim.wait(lambda: "# => 1\n" in neovim.text(notebook) and "3 → 1 row" in neovim.hints())
    neovim.keys("G:Askdf evidence<CR>")
    neovim.wait(lambda: [mark[1] for mark in neovim.marks(table, "evidence")] == [5])
    neovim.api.command("wall")
    neovim.keys("<C-w>hdd")
    neovim.wait(lambda: "stale: the table has changed" in neovim.drawn_hints(notebook))
    assert neovim.marks(table, "evidence") == neovim.marks(table, "answer") == []
    assert table.read_bytes() == original and len(endpoint.requests) == 1


def test_typing_while_it_streams_and_one_undo_in_a_crlf_notebook(neovim, endpoint, orders):
    hold = threading.Event()
    endpoint.script({"text": WEST, "hold": hold})
    notebook = write_notebook(orders, f"\n# %% {QUESTION}\n", line_end="\r\n")
    neovim.edit(notebook)
    neovim.keys("G")
    neovim.act("Answer")
    neovim.wait(lambda: "def" in neovim.virtual_lines(notebook, "progress"))

    neovim.keys("O# 東😀 typed")
    hold.set()
    typed = "".join(str(count % 10) for count in range(60))
    for key in typed:
        neovim.keys(key)
        time.sleep(0.005)
    mine = f"{HEADER}\n# 東😀 typed{typed}"
    neovim.wait(lambda: neovim.text(notebook) == mine + cell(QUESTION, WEST, 12))
    neovim.wait(lambda: not neovim.marks(notebook, "progress"))
    neovim.keys("<Esc>")
    neovim.api.command("write")
    assert notebook.read_bytes() == (mine + cell(QUESTION, WEST, 12)).replace("\n", "\r\n").encode()

    endpoint.script(BY_REGION)
    before = neovim.text(notebook)
    neovim.keys(":Ask<CR>Sales by region?<CR>")
    neovim.wait(lambda: "# => West" in neovim.text(notebook))
    neovim.keys("u")
    neovim.wait(lambda: neovim.text(notebook) == before)


def test_cancel(neovim, endpoint, orders):
    endpoint.script({"text": WEST, "hold": threading.Event()})
    neovim.edit(orders)
    neovim.keys(f":Ask {QUESTION}<CR>")
    neovim.wait(
        lambda: any("Writing the program" in line for line in neovim.virtual_lines(orders, "progress"))
    )
    endpoint.wait_for_requests()
    neovim.keys(":Askdf cancel<CR>")

    assert endpoint.abandoned.wait(PATIENCE)
    neovim.wait(
        lambda: not neovim.marks(orders, "progress") and not neovim.marks(notebook_of(orders), "progress")
    )
    assert neovim.text(notebook_of(orders)) == HEADER and neovim.marks(orders, "answer") == []


def test_asking_by_path_with_review_and_opening_the_result(neovim, endpoint, orders):
    endpoint.script(BY_REGION)
    neovim.lua("vim.lsp.config('askdf', {settings = {askdf = {review = true}}})")
    neovim.lua("vim.ui.input = function(_, reply) reply('Sales by region?') end")
    neovim.lua("vim.fn.input = function(prompt) vim.notify(prompt); return 'yes' end")
    neovim.keys(":Askdf table orders.csv<CR>")
    neovim.wait(lambda: "East: 1823.43" in neovim.notices())
    assert "groupby('Region')" in neovim.notices() and neovim.buffer(orders) is None

    neovim.keys("<C-w>lG:Askdf result<CR>")
    neovim.wait(lambda: neovim.api.current.buffer[:2] == ['"Region","Sales"', '"East",1823.43'])


def test_health_and_help(neovim):
    neovim.api.command("checkhealth askdf")
    report = neovim.wait(lambda: "askdf doctor" in (text := "\n".join(neovim.api.current.buffer)) and text)
    assert "OK Program:" in report and "ERROR" not in report
    neovim.api.command("help :Ask")
    assert neovim.api.current.buffer.name.endswith("askdf.txt")
