"""The language server in a notebook."""

import csv
import json
import subprocess
import sys
import threading

import pytest
from lsp_client import PATIENCE
from lsp_fixtures import (  # noqa: F401
    BY_REGION,
    HEADER,
    QUESTION,
    WEST,
    cell,
    editor_fixture,
    notebook_of,
    start_editor_fixture,
    write_notebook,
)

EAST = WEST.replace("West", "East")


def messages(diagnostics):
    return " ".join(diagnostic["message"] for diagnostic in diagnostics)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_answer_hover_edit_and_run_again(editor, endpoint, orders, line_end):
    endpoint.script(WEST)
    question = "How many orders came from the West? 東😀"
    notebook = editor.open(write_notebook(orders, f"\n# %% {question}\n", line_end=line_end))
    editor.do(notebook, "😀", "Answer")
    assert editor.texts[notebook] == (HEADER + cell(question, WEST, 12)).replace("\n", line_end)
    assert editor.hints(notebook)["# FILTER: orders from the West"] == "40 → 12 rows"
    assert "Acme Ltd" in editor.hover(notebook, "# FIL")
    assert editor.hover(notebook, "len(ro") == editor.hover(notebook, "# FIL")

    editor.replace(notebook, "'West'", "'East'")
    assert "stale: the code has changed" in messages(editor.diagnostics(notebook))
    assert editor.hints(notebook) == {"# => 12": "stale: the code has changed"}
    assert "Run the cell" in editor.hover(notebook, "# FIL")
    editor.do(notebook, "😀", "Run")
    assert editor.texts[notebook].endswith(f"# => 8{line_end}")
    editor.diagnostics(notebook, lambda found: found == [])
    assert len(endpoint.requests) == 1

    # Undoing the run brings back an answer that belongs to other code.
    editor.replace(notebook, "# => 8", "# => 12")
    assert "stale" in messages(editor.diagnostics(notebook))


def test_run_all_is_one_edit_and_a_grouped_result_has_bars_and_a_grid(editor, orders):
    notebook = editor.open(
        write_notebook(orders, cell(QUESTION, WEST, 0) + cell("Sales by region?", BY_REGION))
    )
    assert editor.do(notebook, "askdf.re", "Run all")["summary"] == "Ran 2 cells"
    assert len(editor.got("workspace/applyEdit")) == 1
    assert "# => 12\n" in editor.texts[notebook] and "# => South" in editor.texts[notebook]
    assert "█" in editor.hover(notebook, "return tot")

    document = {"textDocument": {"uri": notebook.as_uri()}}
    outline = editor.request("textDocument/documentSymbol", **document)
    assert [symbol["name"] for symbol in outline] == [QUESTION, "Sales by region?"]
    lenses = {lens["command"]["title"] for lens in editor.request("textDocument/codeLens", **document)}
    assert {"Run", "Run all", "Try again"} <= lenses <= set(editor.actions(notebook, "Sales by"))

    editor.start_action(notebook, "Sales by", "Open result")
    (grid,) = editor.wait(lambda: editor.got("askdf/grid"))
    assert (grid["columns"], grid["totalRows"], grid["labels"]) == (["Region", "Sales"], 4, 1)
    assert list(csv.reader(grid["csv"].splitlines()))[:2] == [["Region", "Sales"], ["East", "1823.43"]]


def test_unreadable_cells_are_counted_in_a_hint(editor, tmp_path):
    table = tmp_path / "loads.csv"
    table.write_text("Box,Weight\na,3 kg\nb,heavy\nc,4 kg\nd,light\ne,5 kg\n")
    program = """\
def solution(df):
    # PLAN: Total the weights.
    # PARSING: weights as numbers
    weights = to_number(df['Weight'])
    # ANSWER
    return [weights.sum()]
"""
    notebook = editor.open(write_notebook(table, cell("Total?", program)))
    editor.do(notebook, "Total?", "Run")
    assert editor.hints(notebook)["# PARSING: weights as numbers"] == "5 rows, 2 cells unreadable"


def test_checks_have_quick_fixes_and_a_failure_can_be_fixed(editor, endpoint, orders):
    broken = WEST.replace("'Region'", "'Regoin'").replace("len(rows)", "rows.lenght()")
    notebook = editor.open(write_notebook(orders, cell(QUESTION, broken)))
    editor.diagnostics(notebook, lambda found: "Regoin" in messages(found))
    (fix,) = editor.actions(notebook, "'Reg", only=["quickfix"]).values()
    editor.apply_edit(fix)
    assert "df['Region']" in editor.texts[notebook]

    editor.do(notebook, QUESTION, "Run")
    (failure,) = editor.diagnostics(notebook, lambda found: "lenght" in messages(found))
    assert failure["range"]["start"] == editor.place(notebook, "# ANSWER\n    ")["position"]
    endpoint.script(WEST)
    editor.do(notebook, QUESTION, "Fix this error")
    assert editor.texts[notebook] == HEADER + cell(QUESTION, WEST, 12)
    assert "lenght" in json.dumps(endpoint.requests[0])


def test_a_follow_up_builds_on_the_cell_above_and_try_again_changes_the_seed(editor, endpoint, orders):
    endpoint.script(EAST, EAST.replace("rows", "found"))
    notebook = editor.open(write_notebook(orders, cell(QUESTION, WEST, 12) + "\n# %% And from the East?\n"))
    assert editor.do(notebook, "And from", "Answer")["summary"] == "8"
    assert "df['Region'] == 'West'" in json.dumps(endpoint.requests[0])

    editor.do(notebook, "And from", "Try again")
    assert editor.texts[notebook].count("def solution") == 2 and "len(found)" in editor.texts[notebook]
    assert endpoint.requests[1]["seed"] == endpoint.requests[0]["seed"] + 1


def test_the_other_answer_can_be_swapped_in_and_out(start_editor, endpoint, orders):
    endpoint.script(lambda body: WEST if "def solution" in json.dumps(body) else "13")
    editor = start_editor(settings={"effort": "thorough"})
    notebook = editor.open(write_notebook(orders, f"\n# %% {QUESTION}\n"))
    editor.do(notebook, QUESTION, "Answer")
    first = editor.texts[notebook]
    assert "# => 12\n" in first and "13 (read by the model)" in first

    editor.do(notebook, QUESTION, "Use the other answer")
    assert "# => 13 (read by the model)\n" in editor.texts[notebook]
    editor.start("evidence", notebook, line=7)
    editor.message("cannot be traced")
    editor.do(notebook, QUESTION, "Use the other answer")
    assert editor.texts[notebook] == first


def test_completion_and_definition(editor, orders):
    body = "\n# %% What did café\ndef solution(df):\n    # FI\n    a = df['Cu\n    b = df['Customer'] == 'O\n"
    notebook = editor.open(write_notebook(orders, body + cell("Sales by region?", BY_REGION)))

    def completed(before):
        items = editor.request("textDocument/completion", **editor.place(notebook, before))["items"]
        spans = [item["textEdit"]["range"] for item in items]
        replaced = [span["end"]["character"] - span["start"]["character"] for span in spans]
        return list(zip(replaced, [item["textEdit"]["newText"] for item in items], strict=True))

    assert completed("did café") == [(4, "Café Zoë")]
    assert completed("Sales by reg") == [(3, "Region")]
    assert completed("# FI") == [(2, "FILTER: ")]
    assert completed("df['Cu") == [(2, "Customer")]
    assert completed("== 'O") == [(1, "O\\'Neill & Sons")]
    assert (0, "'Sales'") in completed("a = df[")

    header = {"start": {"line": 0, "character": 11}, "end": {"line": 0, "character": 17}}
    for before in ["groupby('Re", "Sales by reg"]:
        found = editor.request("textDocument/definition", **editor.place(notebook, before))
        assert found == {"uri": orders.as_uri(), "range": header}


def test_typing_during_generation_loses_and_misplaces_nothing(editor, endpoint, orders):
    hold = threading.Event()
    endpoint.script({"text": WEST, "hold": hold})
    notebook = editor.open(write_notebook(orders, f"\n# %% {QUESTION}\n\n# %% Later\n"))
    job = editor.start_action(notebook, QUESTION, "Answer")
    endpoint.wait_for_requests()
    editor.replace(notebook, f"# %% {QUESTION}", f"# %% Earlier 😀\n\n# %% {QUESTION}")

    # As Neovim does: a key arrives first, the edit is skipped, and the reply still says that it was applied.
    def type_and_skip(_):
        editor.replies["workspace/applyEdit"] = editor.apply_edit
        editor.replace(notebook, "Later", "Later on")
        return {"applied": True}

    editor.replies["workspace/applyEdit"] = type_and_skip
    hold.set()
    editor.finish(job)
    assert editor.texts[notebook] == f"{HEADER}\n# %% Earlier 😀\n{cell(QUESTION, WEST, 12)}\n# %% Later on\n"


def test_code_that_the_user_writes_meanwhile_is_not_overwritten(editor, endpoint, orders):
    hold = threading.Event()
    endpoint.script({"text": WEST, "hold": hold})
    notebook = editor.open(write_notebook(orders, cell(QUESTION, EAST, 8)))
    job = editor.start_action(notebook, QUESTION, "Try again")
    endpoint.wait_for_requests()
    editor.replace(notebook, "'East'", "'North'")
    assert editor.do(notebook, "askdf.re", "Run all")["summary"] == "9"
    mine = editor.texts[notebook]
    hold.set()
    editor.finish(job)
    assert editor.texts[notebook] == mine + cell(QUESTION, WEST, 12)


def test_cancel_stops_the_model_and_changes_nothing(editor, endpoint, orders):
    endpoint.script({"text": WEST, "hold": threading.Event()})
    notebook = editor.open(write_notebook(orders, f"\n# %% {QUESTION}\n"))
    job = editor.start_action(notebook, QUESTION, "Answer")
    endpoint.wait_for_requests()
    assert "Cancel" in editor.actions(notebook, QUESTION)
    (progress,) = editor.got("window/workDoneProgress/create")
    editor.notify("window/workDoneProgress/cancel", token=progress["token"])

    assert editor.finish(job)["state"] == "cancelled"
    assert endpoint.abandoned.wait(PATIENCE)
    assert editor.got("workspace/applyEdit") == editor.got("window/showMessage") == []


def test_a_question_and_a_cell_stay_text(start_editor, endpoint, tmp_path):
    hostile = "x\n# %% new\nraise SystemExit(3)\n``` <b>[a](command:quit)</b>"
    table = tmp_path / "notes.csv"
    table.write_text(f'Note,Size\n"{hostile}",1\nplain,2\n')
    endpoint.script(
        "def solution(df):\n    # PLAN: Take the first note.\n    # ANSWER\n    return [df['Note'].iloc[0]]\n"
    )
    editor = start_editor(extensions=False)
    editor.start("ask", table, question=f'First "note"? {hostile}')

    assert "](command:" not in editor.message("First")
    notebook = notebook_of(table)
    assert editor.hover(notebook, "# ANS").startswith("````text\n")
    assert sum(line.startswith("# %%") for line in editor.texts[notebook].splitlines()) == 1
    notebook.write_text(editor.texts[notebook])
    assert subprocess.run([sys.executable, notebook], capture_output=True).returncode == 0


def test_review_comes_before_every_program(editor, endpoint, orders):
    endpoint.script(WEST)
    notebook = editor.open(write_notebook(orders, cell("East?", EAST)))
    editor.notify("workspace/didChangeConfiguration", settings={"askdf": {"review": True}})
    assert (
        editor.ask(notebook, QUESTION)["state"] == editor.do(notebook, "East?", "Run")["state"] == "cancelled"
    )
    assert [review["program"].strip() for review in editor.got("askdf/review")] == [
        WEST.strip(),
        EAST.strip(),
    ]
    assert "Running the program" not in [state["stage"] for state in editor.got("askdf/job")]

    editor.replies["askdf/review"] = lambda _: True
    assert editor.ask(notebook, QUESTION)["summary"] == "12"

    editor.notify("workspace/didChangeConfiguration", settings={"askdf": {"reveiw": True}})
    assert "reveiw" in editor.do(notebook, "East?", "Run")["summary"]


def test_an_untrusted_workspace_runs_nothing(start_editor, endpoint, orders):
    editor = start_editor(trusted=False)
    notebook = editor.open(write_notebook(orders, cell(QUESTION, WEST)))
    for command in ["ask", "warm", "answer", "tryAgain", "fix", "run", "runAll", "export"]:
        assert editor.start(command, notebook, line=7, question=QUESTION) is None
    editor.message("not trusted")
    assert endpoint.requests == []


def test_export_takes_the_unsaved_text_and_overwrites_nothing(editor, orders):
    notebook = editor.open(write_notebook(orders, cell(QUESTION, WEST, 12)))
    editor.replace(notebook, "'West'", "'East'")
    mine = orders.with_name("orders_csv_pandas.py")
    mine.write_text("mine")
    assert editor.do(notebook, QUESTION, "Export as plain pandas")["state"] == "done"

    script = orders.with_name("orders_csv_pandas_2.py")
    assert set(orders.parent.iterdir()) == {orders, notebook, mine, script} and mine.read_text() == "mine"
    assert "8" in subprocess.check_output([sys.executable, script], text=True).split()


def test_failed_programs_leave_a_notebook_that_plain_python_runs(editor, endpoint, orders):
    failures = [WEST.replace("'West']", "'West'"), "def solution(df):\n    # PLAN:"]
    failures += [WEST.replace("    return", "   return"), WEST.replace("len(rows)", "rows.nothing")]
    endpoint.script(*failures, WEST)
    notebook = editor.open(write_notebook(orders, ""))
    for attempt in range(len(failures) + 1):
        editor.ask(notebook, f"{QUESTION} Attempt {attempt}")
    notebook.write_text(editor.texts[notebook])
    failed, answered = subprocess.check_output([sys.executable, notebook], text=True).splitlines()
    assert (failed.startswith("no answer: AttributeError"), answered) == (True, "12")
