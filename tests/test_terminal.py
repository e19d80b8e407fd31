"""The command line on a real terminal."""

import os
import threading

import pexpect
import pytest
from conftest import ASKDF
from examples import ANOTHER_WEST_ORDER, WEST, WEST_COUNT, WEST_QUESTION
from scripted import PATIENCE

# The line editor switches bracketed paste on once it is ready for keys.
READY = "\x1b[?2004h"


@pytest.fixture
def terminal(endpoint):
    started = []

    def start(*args, **env):
        env = {**os.environ, **endpoint.env, "TERM": "xterm", **env}
        child = pexpect.spawn(str(ASKDF), [*map(str, args)], env=env, encoding="utf-8", timeout=PATIENCE)
        started.append(child)
        return child

    yield start
    for child in started:
        child.close(force=True)


def test_code_is_coloured_unless_no_color_is_set(terminal, orders, endpoint):
    endpoint.script(WEST)
    coloured = terminal("ask", orders, WEST_QUESTION).read()
    assert "\x1b[35mdef\x1b[0m solution" in coloured and "Writing the program" in coloured
    plain = terminal("ask", orders, WEST_QUESTION, NO_COLOR="1").read()
    assert WEST.replace("\n", "\r\n") in plain and "\x1b[0m" not in plain


def test_the_prompt_completes_columns_and_remembers_questions(terminal, orders, endpoint, isolated_user):
    endpoint.script(WEST)
    for keys in ("Orders whose reg\t is West", "\x1b[A"):
        endpoint.requests.clear()
        child = terminal("ask", orders, NO_COLOR="1")
        child.expect_exact(READY)
        child.sendline(keys)
        child.expect_exact(f"\r\n{WEST_COUNT}\r\n")
        assert "Orders whose Region is West" in endpoint.requests[0]["messages"][-1]["content"]
        child.expect_exact(READY)
        child.sendeof()
        child.expect(pexpect.EOF)
        assert child.wait() == 0
    assert (isolated_user / "state/askdf/history").stat().st_mode & 0o077 == 0


@pytest.mark.changes_table
def test_the_prompt_outlives_ctrl_c_and_follows_the_file(terminal, orders, endpoint):
    endpoint.script({"text": WEST, "hold": threading.Event()}, WEST)
    child = terminal("ask", orders, NO_COLOR="1")
    child.expect_exact(READY)
    child.sendline(WEST_QUESTION)
    endpoint.wait_for_requests()
    child.sendintr()
    child.expect_exact("Cancelled.")
    child.expect_exact(READY)
    orders.write_text(orders.read_text() + ANOTHER_WEST_ORDER)
    child.sendline(WEST_QUESTION)
    child.expect_exact("read again")
    assert child.expect_exact([f"\r\n{WEST_COUNT + 1}\r\n", READY]) == 0


@pytest.mark.parametrize(("reply", "status"), [("y", 0), ("", 2)])
def test_review_waits_for_a_yes(terminal, orders, endpoint, reply, status):
    endpoint.script(WEST)
    child = terminal("ask", orders, WEST_QUESTION, "--review", NO_COLOR="1")
    child.expect_exact("Run this program?")
    assert "return [len(rows)]" in child.before
    child.sendline(reply)
    assert ("orders from the West" in child.read()) == (status == 0)
    assert child.wait() == status
