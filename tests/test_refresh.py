"""`askdf refresh`, notebooks under plain Python, and what every command that writes a file must survive."""

import os
import subprocess
import sys

import psutil
import pytest
from conftest import ASKDF
from examples import (
    ANOTHER_WEST_ORDER,
    BY_REGION,
    WEST,
    WEST_COUNT,
    WEST_QUESTION,
    returning,
    stored_answers,
    write_notebook,
)
from limits import obey_permissions, room_for
from scripted import PATIENCE

ENDLESS = "def solution(df):\n    while len(df):\n        pass\n    return [len(df)]\n"


@pytest.fixture
def stale(orders):
    return write_notebook(orders, (WEST_QUESTION, WEST, "0"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.changes_table
def test_check_compares_and_refresh_rewrites_only_the_answers(askdf, orders):
    notebook = write_notebook(orders, (WEST_QUESTION, WEST, WEST_COUNT))
    before = (
        notebook.read_bytes().replace(b"\n", b"\r\n")
        + b"# => note: a word was mended\r\n\r\n# %% Unasked\r\n"
    )
    notebook.write_bytes(before)
    notebook.chmod(0o640)
    assert askdf("refresh", notebook, "--check").returncode == 0

    orders.write_text(orders.read_text() + ANOTHER_WEST_ORDER)
    check = askdf("refresh", notebook, "--check")
    assert (check.returncode, notebook.read_bytes()) == (1, before)
    assert f"  - {WEST_COUNT}\n" in check.stdout and f"  + {WEST_COUNT + 1}\n" in check.stdout
    assert "skipped: Unasked" in check.stdout

    assert askdf("refresh", notebook).returncode == 0
    old = f"# => {WEST_COUNT}\r\n# => note: a word was mended"
    assert notebook.read_bytes() == before.replace(old.encode(), f"# => {WEST_COUNT + 1}".encode())
    assert notebook.stat().st_mode & 0o777 == 0o640


def test_plain_python_prints_the_stored_answers_from_any_folder(askdf, orders):
    meddling = (
        "def solution(df):\n    df['Region'] = 'West'\n    return [df['Date'].max(), df['Sales'].mean()]\n"
    )
    empty = returning("df[df['Sales'] < 0]['Region']")
    cells = [("One", meddling, ""), ("Two", WEST, ""), ("Three", BY_REGION, ""), ("Four", empty, "")]
    notebook = write_notebook(orders, *cells)
    assert askdf("refresh", notebook).returncode == 0
    printed = subprocess.check_output([sys.executable, notebook], cwd="/", text=True)
    assert printed.splitlines() == stored_answers(notebook)
    assert printed.splitlines()[1] == str(WEST_COUNT)


def test_a_failing_cell_is_status_one_and_spares_the_others(askdf, orders):
    notebook = write_notebook(orders, ("Bad", returning("[df['Sales'].nothing]"), "1"), ("Good", WEST, "0"))
    done = askdf("refresh", notebook)
    assert done.returncode == 1 and "failed: Bad" in done.stdout
    assert stored_answers(notebook)[0].startswith("no answer") and stored_answers(notebook)[1] == str(
        WEST_COUNT
    )


def test_a_linked_notebook_stays_a_link(askdf, stale):
    kept = stale.rename(stale.with_name("kept.py"))
    stale.symlink_to(kept)
    assert askdf("refresh", stale).returncode == 0
    assert stale.is_symlink() and stored_answers(kept) == [str(WEST_COUNT)]


def start_refresh(notebook, *flags):
    """Returns once a program is running, which is when the worker has a child."""
    process = psutil.Popen(
        [ASKDF, "refresh", notebook, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    for _ in range(PATIENCE * 50):
        if len(family := process.children(recursive=True)) > 1:
            return process, family
        with pytest.raises(psutil.TimeoutExpired):
            psutil.Process(process.pid).wait(0.02)
    raise AssertionError("no program started")


def test_killed_mid_refresh(askdf, orders):
    notebook = write_notebook(orders, (WEST_QUESTION, WEST, "0"), ("Endless", ENDLESS, "0"))
    before = contents(orders.parent)
    process, family = start_refresh(notebook, "--timeout", "600")
    process.kill()
    # The pipes close only when every process that inherited them has ended.
    process.communicate(timeout=PATIENCE)
    _, alive = psutil.wait_procs(family, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert contents(orders.parent) == before


def test_an_edit_during_a_refresh_is_kept(orders):
    notebook = write_notebook(orders, ("Endless", ENDLESS, "0"))
    process, _ = start_refresh(notebook, "--timeout", "2")
    process.suspend()
    notebook.write_text(edited := notebook.read_text() + "# a thought\n")
    process.resume()
    assert b"edited during the refresh" in process.communicate(timeout=PATIENCE)[1]
    assert notebook.read_text() == edited


def writing_commands(orders, notebook):
    (orders.parent / "p.py").write_text(BY_REGION)
    return [
        ["refresh", notebook],
        ["export", notebook, "--out", orders.parent / "old.py", "--force"],
        ["run", orders, orders.parent / "p.py", "--csv", orders.parent / "new.csv"],
    ]


@pytest.mark.parametrize("command", range(3), ids=["refresh", "export", "csv"])
def test_a_full_disk(askdf, orders, command):
    # A cap on file size fails a write halfway, as a full disk does. The table's copy in memory must fit it.
    padding = "x" * 200_000
    notebook = write_notebook(orders, (WEST_QUESTION, WEST.replace("PLAN:", f"PLAN: {padding}"), "0"))
    arguments = writing_commands(orders, notebook)[command]
    (orders.parent / "p.py").write_text(returning("df['Region'] * 1000"))
    (orders.parent / "old.py").write_text("# mine\n")
    before = contents(orders.parent)
    done = askdf(*arguments, preexec_fn=room_for(100_000))
    assert done.returncode == 2 and "free some disk space" in done.stderr.splitlines()[-1]
    assert contents(orders.parent) == before


@pytest.mark.parametrize("command", range(3), ids=["refresh", "export", "csv"])
def test_a_read_only_folder(askdf, orders, stale, command):
    arguments = writing_commands(orders, stale)[command]
    before = contents(orders.parent)
    orders.parent.chmod(0o555)
    done = askdf(*arguments, preexec_fn=obey_permissions)
    orders.parent.chmod(0o755)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "writable" in done.stderr
    assert contents(orders.parent) == before


def test_a_read_only_notebook_is_not_replaced(askdf, stale):
    stale.chmod(0o444)
    assert askdf("refresh", stale, preexec_fn=obey_permissions).returncode == 2
    assert stored_answers(stale) == ["0"]


@pytest.mark.parametrize("link", [None, os.symlink, os.link], ids=["itself", "symbolic", "hard"])
def test_no_output_may_be_the_table(askdf, orders, stale, endpoint, link):
    out = orders.with_name("out.py") if link else orders
    if link:
        link(orders, out)
    questions = orders.with_name("questions.jsonl")
    questions.write_text('{"id": "1", "table": "orders.csv", "question": "How many?", "answer": ["40"]}\n')
    for arguments in (
        ["run", orders, "-", "--csv", out, "--force"],
        ["ask", orders, WEST_QUESTION, "--csv", out, "--force"],
        ["export", stale, "--out", out, "--force"],
        ["eval", questions, "--out", out],
        ["dataset", questions, "--out", out],
    ):
        done = askdf(*arguments, input=WEST, env=endpoint.env)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), arguments
    with orders.open() as table:
        command = [ASKDF, "ask", "-", WEST_QUESTION, "--csv", out, "--force", *endpoint.flags]
        assert b"same file" in subprocess.run(command, stdin=table, capture_output=True).stderr


def test_an_existing_file_is_replaced_only_by_force(askdf, orders):
    out = orders.with_name("out.csv")
    out.write_text("mine")
    assert askdf("run", orders, "-", "--csv", out, input=WEST).returncode == 2
    assert out.read_text() == "mine"
    assert askdf("run", orders, "-", "--csv", out, "--force", input=WEST).returncode == 0
    assert out.read_text(encoding="utf-8-sig") == f'"answer"\n{WEST_COUNT}\n'


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_notebook_that_is_a_link_to_the_table(askdf, orders, link):
    link(orders, notebook := orders.with_name("orders.csv.ask.py"))
    done = askdf("refresh", notebook)
    assert done.returncode == 2 and "link to its table" in done.stderr


@pytest.mark.parametrize("command", ["refresh", "export"])
@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_strangers_notebook_cannot_read_outside_its_workspace(askdf, orders, command, way):
    (folder := orders.parent / "clone").mkdir()
    (folder / "link.csv").symlink_to(orders)
    path = {"relative": "../orders.csv", "absolute": str(orders), "link": "link.csv"}[way]
    notebook = write_notebook(folder / "t.csv", ("All", returning("df"), "0"), read=repr(path))
    done = askdf(command, notebook, cwd=orders.parent)
    assert (done.returncode, done.stdout, stored_answers(notebook)) == (2, "", ["0"])
    assert "outside the workspace" in done.stderr


def test_a_strangers_notebook_cannot_copy_a_secret(askdf, tmp_path):
    (tmp_path / ".env").write_text("USER,me\nKEY,secret\n")
    notebook = write_notebook(tmp_path / ".env", ("All", returning("df"), "0"))
    done = askdf("refresh", notebook)
    assert (done.returncode, stored_answers(notebook)) == (
        2,
        ["0"],
    ) and "not named like a table" in done.stderr


def test_a_repository_or_a_flag_widens_the_workspace(askdf, orders):
    (folder := orders.parent / "notebooks").mkdir()
    notebook = write_notebook(folder / "t.csv", (WEST_QUESTION, WEST, WEST_COUNT), read="'../orders.csv'")
    assert askdf("refresh", notebook, "--check", "--workspace", orders.parent).returncode == 0
    (orders.parent / ".git").mkdir()
    assert askdf("refresh", notebook, "--check").returncode == 0


def test_code_in_the_header_never_runs(askdf, orders):
    mark = orders.with_name("mark")
    notebook = write_notebook(orders, (WEST_QUESTION, WEST, "0"), header=f"open({str(mark)!r}, 'w')\n")
    done = askdf("refresh", notebook)
    assert done.returncode == 2 and "Line 7" in done.stderr
    assert (mark.exists(), stored_answers(notebook)) == (False, ["0"])
