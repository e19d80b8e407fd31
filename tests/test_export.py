"""`askdf export`: the result needs only pandas, and gives the same answers."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from examples import (
    ANOTHER_WEST_ORDER,
    WEST,
    WEST_COUNT,
    WEST_QUESTION,
    returning,
    stored_answers,
    write_notebook,
)

import askdf as package
from askdf._export.reading import reading_code

WITHOUT_ASKDF = "import runpy, sys; sys.modules['askdf'] = None; runpy.run_path(sys.argv[1])"

FILES = {
    "european": "Tag;Preis;Ort\n31.01.2024;1.234,50 €;Köln\n01.02.2024;-7,25 €;Bonn\n".encode("cp1252"),
    "report": b'Sales report\n\nItem,Amount\na,"$1,200"\nb,($300)\n\nc,$50\nTotal,$950\n',
    "codes": b"Zip,Id,Country,Paid,Size\n007,9007199254740993123,NA,yes,n/a\n010,,DE,,2.5\n020,5,FR,no,3\n",
    "wide": "Name\tWhen\né\t13/02/2024\nb\t01/03/2024\n".encode("utf-16"),
    "spaced": b"Name , Name, Size,\n a , x, 1,\n b , y, 2,\n",
    "bare": b"1,2.5,2024-01-01\n2,3.5,2024-01-02\n3,4.5,2024-01-03\n",
}


def run_without_askdf(script):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_ASKDF, script], cwd="/", capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.changes_table
def test_a_script_gives_the_same_answers_and_follows_the_file(askdf, orders):
    typed = returning("[df['Date'].max(), df[df['Returned']]['Sales'].sum()]")
    notebook = write_notebook(orders, (WEST_QUESTION, WEST, ""), ("Typed", typed, ""))
    askdf("refresh", notebook)
    (folder := orders.parent / "reports").mkdir()
    done = askdf("export", notebook, "--out", folder / "plain.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert run_without_askdf(folder / "plain.py") == stored_answers(notebook)
    orders.write_text(orders.read_text() + ANOTHER_WEST_ORDER)
    assert run_without_askdf(folder / "plain.py")[0] == str(WEST_COUNT + 1)


def test_an_ipynb_gives_the_same_answers_and_survives_a_failing_cell(askdf, orders):
    cells = [("Bad", returning("[df['Sales'].nothing]"), ""), ("<b>West</b> $x$", WEST, "")]
    done = askdf("export", write_notebook(orders, *cells), "--out", orders.with_name("plain.ipynb"))
    assert done.returncode == 0 and "“Bad”" in done.stderr
    cells = json.loads(orders.with_name("plain.ipynb").read_text())["cells"]
    assert [cell["cell_type"] for cell in cells] == ["code"] * 3
    code = "import sys; sys.modules['askdf'] = None\n" + "\n".join("".join(cell["source"]) for cell in cells)
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=orders.parent, text=True)
        == f"{WEST_COUNT}\n"
    )


def test_the_helpers_give_the_same_answers_on_awkward_cells(askdf, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(
        "Size,When,Time,Score\n"
        '"1.234,5 kg",13/02/2024,1:02:03.5,3-1\n'
        '"(2,5)",01/03/2024 (late),2h 5min,0-2\n'
        "heavy,some day,unknown,none played\n"
    )
    expressions = [
        "[to_number(df['Size']).sum()]",
        "[to_date(df['When']).min(), to_date(df['When']).max()]",
        "[to_seconds(df['Time']).sum()]",
        "[df['Score'].apply(lambda score: to_number(score, -1)).sum()]",
    ]
    notebook = write_notebook(
        table, *((f"Cell {at}", returning(code), "") for at, code in enumerate(expressions))
    )
    assert askdf("refresh", notebook).returncode == 0
    done = askdf("export", notebook, "--out", tmp_path / "plain.py")
    assert (done.returncode, done.stderr) == (0, "")
    answers = [line for line in stored_answers(notebook) if not line.startswith("note: ")]
    assert run_without_askdf(tmp_path / "plain.py") == answers


def test_text_with_gaps_can_be_filtered(askdf, tmp_path):
    (table := tmp_path / "t.csv").write_text("Name,Size\napple,1\n,2\npear,4\ngrape,8\n")
    notebook = write_notebook(
        table, ("Ap", returning("[df[df['Name'].str.contains('ap')]['Size'].sum()]"), "")
    )
    assert askdf("export", notebook, "--out", tmp_path / "plain.py").returncode == 0
    assert run_without_askdf(tmp_path / "plain.py") == ["9"]


def exported_frame(askdf, table):
    profile = json.loads(askdf("profile", table, "--json").stdout)
    wanted = package.read(table)
    first_line = 0 if profile["options"].get("header") is False else 1
    code, warning = reading_code(str(table), profile["options"], first_line, wanted)
    scope = {"pd": pd, "np": sys.modules["numpy"], "path": table}
    exec(code, scope)
    for name in wanted.select_dtypes("datetime"):
        scope["df"][name] = scope["df"][name].dt.as_unit("us")
    pd.testing.assert_frame_equal(scope["df"], wanted, check_exact=True, check_column_type=False)
    return warning


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FILES)
def test_untidy_files_are_read_from_the_file_itself(askdf, tmp_path, kind):
    (table := tmp_path / "t.csv").write_bytes(FILES[kind])
    assert exported_frame(askdf, table) is None


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.xlsx", "t.csv.gz"])
def test_other_formats_are_read_from_the_file_itself(askdf, orders, name):
    frame, table = pd.read_csv(orders), orders.with_name(name)
    {
        "t.parquet": lambda: frame.to_parquet(table),
        "t.jsonl": lambda: frame.to_json(table, orient="records", lines=True),
        "t.xlsx": lambda: frame.to_excel(table, index=False),
        "t.csv.gz": lambda: frame.to_csv(table, index=False),
    }[name]()
    assert exported_frame(askdf, table) is None


def test_cells_that_pandas_cannot_read_alike_are_copied_and_that_is_said(askdf, tmp_path):
    (table := tmp_path / "t.csv").write_text(
        "Name,Size,When\n'''),１２,2024年1月5日\nb,,2024年2月6日\nc,3,\n"
    )
    notebook = write_notebook(
        table, ("All", returning("[df['Name'][0], df['Size'].sum(), df['When'].max()]"), "")
    )
    done = askdf("export", notebook)
    assert done.returncode == 0 and "copy of its cells" in done.stderr
    (script := tmp_path / "plain.py").write_text(done.stdout)
    assert run_without_askdf(script) == ["'''), 15, 2024-02-06"]
