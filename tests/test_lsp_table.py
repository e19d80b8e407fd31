"""The language server on a table."""

import psutil
import pytest
from lsp_fixtures import (  # noqa: F401
    QUESTION,
    WEST,
    cell,
    editor_fixture,
    notebook_of,
    start_editor_fixture,
    write_notebook,
)


def test_opening_and_hovering_start_nothing(editor, endpoint, orders):
    editor.open(orders)
    notebook = editor.open(write_notebook(orders, cell(QUESTION, WEST, 12)))
    assert "Region · text\n40 rows · 0 missing · 4 distinct" in editor.hover(orders, "2022-10-17,W")
    assert "Run the cell" in editor.hover(notebook, "# FIL")
    assert editor.diagnostics(notebook) == []
    assert editor.wait(lambda: editor.got("askdf/status")) == [{"model": "scripted", "device": None}]
    assert endpoint.requests == []
    assert psutil.Process(editor.process.pid).children() == []


def test_asking_creates_the_notebook_and_answers_in_one_edit(editor, endpoint, orders):
    endpoint.script(WEST)
    editor.open(orders)
    job = editor.start("ask", orders, question=QUESTION)
    done = editor.finish(job)

    assert (done["state"], done["summary"], done["lines"]) == ("done", "12", ["12"])
    assert editor.texts[notebook_of(orders)].endswith(cell(QUESTION, WEST, 12))
    assert len(editor.got("workspace/applyEdit")) == 1
    streamed = [state["text"] for state in editor.states(job) if state["text"]]
    assert len(set(streamed)) > 5 and all(WEST.startswith(text) for text in streamed)
    editor.wait(lambda: editor.got("$/progress")[-1]["value"]["kind"] == "end")
    stages = [progress["value"].get("message") for progress in editor.got("$/progress")]
    assert stages.index("Writing the program") < stages.index("Running the program")


def test_a_closed_table_is_asked_about_by_path_in_a_bare_editor(start_editor, endpoint, orders):
    endpoint.script(WEST)
    kept = write_notebook(orders, "\n# %% Mine\n# A note to self.\n")
    before = kept.read_text()
    editor = start_editor(capabilities={}, extensions=False)
    editor.start("ask", orders, question=QUESTION)

    assert editor.message(QUESTION) == f"{QUESTION} 12"
    assert editor.texts[kept] == before + cell(QUESTION, WEST, 12)
    assert kept.read_text() == before
    methods = {message["method"] for message in editor.received}
    assert methods <= {"window/showMessage", "workspace/applyEdit", "textDocument/publishDiagnostics"}


def test_the_unsaved_buffer_is_what_gets_read(editor, endpoint, orders):
    endpoint.script(WEST)
    editor.open(orders)
    editor.replace(orders, "1002,2022-10-24,East", "1002,2022-10-24,West")
    assert editor.ask(orders, QUESTION)["summary"] == "13"


def test_a_legacy_encoding_is_read_from_the_file_until_it_is_edited(editor, tmp_path):
    table = tmp_path / "cafes.csv"
    table.write_bytes("Name,Tische\nCafé Müller,4\nBäckerei Groß,2\nCafé Müller,3\n".encode("cp1252"))
    editor.open(table)
    assert "Café Müller" in editor.hover(table, "Na")


def test_code_actions_suggest_questions_for_the_column(editor, endpoint, orders):
    endpoint.script(WEST)
    editor.open(orders)
    assert "Ask: Which Region has the highest total Sales?" in editor.actions(orders, "626.")
    assert "Ask: Which Order has the highest Sales?" in editor.actions(orders, "100")
    assert editor.actions(orders, "626.", only=["source.fixAll"]) == {}
    assert editor.do(orders, "2022-10-17,W", "Ask: How many rows have Region West?")["summary"] == "12"


def test_notes_are_diagnostics_and_the_notebook_spells_out_the_guesses(editor, tmp_path):
    table = tmp_path / "shops.csv"
    table.write_text("Sales report\n\nShop;Sales\nA;1,5\nB;2,25\nC;4,25\nTotal;8,00\n")
    editor.open(table)
    notes = {note["range"]["start"]["line"]: note["message"] for note in editor.diagnostics(table)}
    assert 0 in notes and "total" in notes[6].lower()

    editor.do(table, "Sh", "Open the notebook")
    assert 'separator=";"' in editor.texts[notebook_of(table)]
    assert 'decimal=","' in editor.texts[notebook_of(table)]


def test_an_ambiguity_withholds_the_answer_until_its_quick_fix_is_taken(editor, tmp_path):
    table = tmp_path / "visits.csv"
    table.write_text("Day,Visits\n01/02/2024,5\n03/02/2024,7\n02/04/2024,1\n")
    program = WEST.replace("df['Region'] == 'West'", "df['Day'].dt.month == 2")
    notebook = editor.open(write_notebook(table, cell("In February?", program)))
    editor.open(table)
    (warning,) = [note for note in editor.diagnostics(table) if note["severity"] == 2]
    assert "Day" in warning["message"]
    assert editor.do(notebook, "In Feb", "Run")["summary"].startswith("no answer")

    def fixes(path, before):
        actions = editor.actions(path, before, only=["quickfix"]).items()
        return {
            action["command"]["arguments"][0]["options"].get("dates", {}).get("Day"): title
            for title, action in actions
        }

    assert fixes(table, "01/0") == fixes(notebook, "In Feb")
    editor.do(table, "01/0", fixes(table, "01/0")["%d/%m/%Y"])
    assert 'dates={"Day": "%d/%m/%Y"}' in editor.texts[notebook]
    assert editor.do(notebook, "In Feb", "Run")["summary"] == "2"
    editor.diagnostics(table, lambda notes: all(note["severity"] != 2 for note in notes))


def test_evidence_survives_sorting_title_lines_and_cells_of_several_lines(editor, tmp_path):
    table = tmp_path / "towns.csv"
    table.write_bytes(
        'Towns\r\n\r\nTown,Note,Land,People\r\nKöln,"big\r\nriver",DE,1087\r\nLyon,silk,FR,522\r\n'
        'Bonn,"old\r\nseat\r\n😀",DE,336\r\nNice,sea,FR,342\r\nUlm,spire,DE,128\r\n'.encode()
    )
    program = """\
def solution(df):
    # PLAN: Keep the two largest German towns and total them by land.
    # FILTER: German towns
    german = df[df['Land'] == 'DE']
    # SORT: the two largest
    largest = german.sort_values('People', ascending=False).reset_index(drop=True).head(2)
    # AGGREGATE: people per land
    totals = largest.groupby('Land')['People'].sum()
    # ANSWER
    return [totals.max()]
"""
    editor.open(table)
    notebook = editor.open(write_notebook(table, cell("People?", program)))

    def rows(before):
        place = editor.place(notebook, before)
        found = editor.request("textDocument/references", **place, context={"includeDeclaration": True})
        return found and [(it["range"]["start"]["line"], it["range"]["end"]["line"]) for it in found]

    assert rows("# FIL") is None
    editor.message("Run the cell first")
    assert editor.do(notebook, "People?", "Run")["summary"] == "1423"
    assert rows("# FIL") == [(3, 4), (6, 8), (10, 10)]
    assert rows("# SO") == rows("# AGG") == rows("# =>") == [(3, 4), (6, 8)]
    expected = {"uri": table.as_uri(), "lines": [[3, 5], [6, 9]], "message": "2 of 5 rows"}
    editor.wait(lambda: editor.got("askdf/evidence")[-1] == expected)

    editor.replace(table, "Lyon,silk,FR,522\r\n", "")
    assert rows("# =>") is None
    editor.message("the table has changed")


@pytest.mark.parametrize(("choice", "state"), [("Cancel", "cancelled"), ("Download", "failed")])
def test_a_download_needs_consent_and_warming_up_never_starts_one(
    start_editor, endpoint, orders, tmp_path, choice, state
):
    # The scripted server stands in for a hub that has no such model.
    hub = {
        "HF_ENDPOINT": endpoint.url,
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
    }
    editor = start_editor(env={**hub, "ASKDF_CACHE": str(tmp_path / "cache")})
    editor.replies["window/showMessageRequest"] = lambda _: {"title": choice}
    editor.start("warm", orders)

    assert editor.ask(orders, QUESTION)["state"] == state
    (asked,) = editor.got("window/showMessageRequest")
    assert " GB). Download it now?" in asked["message"]
    if choice == "Cancel":
        assert not (tmp_path / "hub").exists() and not notebook_of(orders).exists()


def test_an_idle_server_releases_its_model(start_editor, endpoint, orders):
    endpoint.script(WEST)
    editor = start_editor(settings={"idle": 2})
    editor.ask(orders, QUESTION)
    editor.wait(
        lambda: [status["device"] is None for status in editor.got("askdf/status")][-2:] == [False, True]
    )
    assert editor.ask(orders, "And how many came from the West?")["summary"] == "12"
