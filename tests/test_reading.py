"""Files as people save them give the right value through `askdf run`."""

import datetime as dt
import gzip
import json
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SUM = "df['n'].sum()"
CASES = {
    "byte-order mark": ('\ufeff"shed","n"\n"Elm",3\n"Oak",8\n', "df.loc[df['n'].idxmax(), 'shed']", "Oak"),
    "thousands commas": ('job,n\nroof,"12,300.50"\ndoor,410.00\n', SUM, 12710.5),
    "decimal commas": ("job;n\nroof;2.150,25\ndoor;40,50\n", SUM, 2190.75),
    "a neighbour's decimal mark": ("n;rate\n12.450;0,5\n1.000;1,25\n", SUM, 13450),
    "money": ('job,n\nroof,"$1,200.00"\nrefund,($200.00)\nfee,\u2212$5\n', SUM, 995),
    "day first": (
        "day,n\n06/07/2024,2\n07/06/2024,5\n19/07/2024,9\n",
        "df.loc[df['day'].dt.month == 7, 'n'].sum()",
        11,
    ),
    "yes and no": ("paid,n\nYes,2\nno,5\n,7\nYES,9\n", "df.loc[df['paid'] == True, 'n'].sum()", 11),
    "leading zeros": ("zip,n\n02134,9\n90210,4\n", "df.loc[df['n'].idxmax(), 'zip']", "02134"),
    "19 digits beside a gap": (
        "id,n\n1234567890123456789,9\n,4\n",
        "str(df.loc[df['n'].idxmax(), 'id'])",
        "1234567890123456789",
    ),
    "NA as a country": ("land,n\nNA,5\nDE,7\nNA,NA\nNA,4\n", "df.groupby('land')['n'].sum().idxmax()", "NA"),
    "repeated names": ("who,n,n,n_2\nAnn,1,20,300\nBo,2,30,400\n", "df.iloc[:, 2].sum()", 50),
    "quoted line breaks": ('note,n\n"one\nx,90\n\ntwo",1\n"say ""hi""",2\n', SUM, 3),
    "ragged rows": ("site,n\nA,4\nB\nC,6,redone\n", SUM, 10),
    "sep line": ("sep=|\nhall|n\nEast|30\nWest|12\n", "df['hall'].count()", 2),
    "title, total, footnote": ("Harvest\n\nplot,n\nA,40\nB,25\nTotal,65\n\nSource: the farm\n", SUM, 65),
    "a firm named Total": ("firm,n\nShell,40\nEni,25\nTotal,30\n", SUM, 95),
    "mostly numbers": ("site,n\nA,4\nB,about 6\nC,1\n", "to_number(df['n']).sum()", 11),
    "UTF-16": ("town\tn\r\nMalmö\t4\r\n".encode("utf-16"), "df['town'].iloc[0]", "Malmö"),
    "Windows-1252": ("town;n\r\nNîmes;4 €\r\n".encode("cp1252"), "df['town'].iloc[0]", "Nîmes"),
    "gzip": (gzip.compress(b"site,n\nA,4\nB,6\n"), SUM, 10),
    "JSON Lines": ('{"site": "A", "n": 4}\n{"n": 6.5}\n', SUM, 10.5),
}


@pytest.fixture
def run(askdf, tmp_path):
    """Evaluates an expression on a table, given as a path or as a file's content."""

    def evaluate(table, expression, *flags, **options):
        if isinstance(table, str | bytes) and table != "-":
            content = table.encode() if isinstance(table, str) else table
            table = tmp_path / "table.csv"
            table.write_bytes(content)
        program = tmp_path / "program.py"
        program.write_text(
            f"def solution(df):\n    # PLAN: Read it.\n    # ANSWER\n    return [{expression}]\n"
        )
        result = askdf("run", table, program, "--json", *flags, **options)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    return evaluate


@pytest.mark.parametrize("case", CASES)
def test_value(run, case):
    content, expression, expected = CASES[case]
    assert run(content, expression)["answer"] == [expected]


def test_standard_input(run):
    assert run("-", SUM, input="site;n\nA;1,5\nB;2\n")["answer"] == [3.5]


def test_an_ambiguous_column_stops_only_the_programs_that_use_it(run):
    table, months = "day,n\n01/02/2024,1\n03/04/2024,2\n", "df['day'].dt.month.max()"
    refused = run(table, months)
    assert refused["answer"] is None
    assert "dates=" in refused["reason"]
    assert run(table, SUM)["answer"] == [3]
    assert run(table, months, "--read", 'dates={"day": "%d/%m/%Y"}')["answer"] == [4]


def test_an_unclosed_quote_stops_every_program(run):
    table = 'site,n\nA,1\n"B,2\nC,3\n'
    refused = run(table, SUM)
    assert refused["answer"] is None
    assert "line 3" in refused["reason"]
    assert run(table, SUM, "--read", "stray_quotes=true")["answer"] == [6]


def test_what_is_left_out_or_doubtful_comes_with_the_answer(run):
    assert "Total" in str(run("a,n\nx,4\ny,6\nTotal,10\n", SUM)["notes"])
    assert "labelled as a total" in str(run("a,n\nx,4\ny,6\nTotal,11\n", SUM)["notes"])
    assert "1 cell" in str(run("a,n\nx,4\ny,heavy\nz,1\n", "to_number(df['n']).sum()")["notes"])


def test_unnamed_columns_count_where_the_program_can_see_them(run):
    table = "a,b,n\nx,p,1\nx,q,1\nx,,1\n"
    assert run(table, "df.dropna()['n'].sum(), df.duplicated().sum()")["answer"] == [2, 0]


def test_merged_labels_fill_their_rows_and_front_matter_is_passed_over(run, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Author", "Ann"])
    book.active.append(["Period", "May"])
    data = book.create_sheet("Data")
    for row in [["region", "n", "rent"], ["East", 10, 100], [None, 20, None], ["West", 5, 50]]:
        data.append(row)
    data.merge_cells("A2:A3")
    data.merge_cells("C2:C3")
    book.save(tmp_path / "book.xlsx")
    sums = "df.loc[df['region'] == 'East', 'n'].sum(), df['rent'].sum()"
    assert run(tmp_path / "book.xlsx", sums)["answer"] == [30, 150]


def test_workbook(run, askdf, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["A1"] = "Quarterly figures"
    sales = book.create_sheet("Sales")
    for row in [
        ["Sales by day"],
        [],
        ["day", "code", "note", "n", "paid"],
        [dt.date(2024, 2, 1), "007", 'two\n"lines"', 1.125, True],
        [dt.datetime(2024, 3, 4, 9, 30), "120", None, 2.375, False],
        ["Total", None, None, 3.5],
    ]:
        sales.append(row)
    costs = book.create_sheet("2024")
    costs.append(["item", "n"])
    costs.append(["rent", 70])
    path = tmp_path / "book.xlsx"
    book.save(path)

    values = f"{SUM}, df['day'].dt.month.min(), df['day'].dt.hour.max(), df['code'][0], df['paid'].sum()"
    assert run(path, values)["answer"] == [3.5, 2, 9, "007", 1]
    assert run(path, SUM, "--read", "sheet=2024")["answer"] == [70]
    profile = askdf("profile", path).stdout
    assert '"2024"' in profile
    assert "line 6" in profile
    missing = askdf("profile", path, "--read", "sheet=Stock")
    assert missing.returncode == 2
    assert '"Sales"' in missing.stderr


def test_a_workbook_tells_numbers_from_numbers_typed_as_text(run, tmp_path):
    book = openpyxl.Workbook()
    for row in [["true", "typed", "mixed"], [1.125, "1.200", 1.125], [2.375, "45", "2,5"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert run(tmp_path / "book.xlsx", "*df.sum()")["answer"] == [3.5, 1245, 3.625]


def test_parquet_keeps_its_types(run, tmp_path):
    moment = dt.datetime(2024, 7, 1, 23, 30, tzinfo=ZoneInfo("America/New_York"))
    columns = {
        "nested": [{"x": 1}, {"x": 2}],
        "code": ["12", "7"],
        "id": [2**63 - 1, None],
        "price": [Decimal("1.10"), Decimal("2.25")],
        "small": pa.array([0.1, float("nan")], pa.float32()),
        "day": [dt.date(2024, 1, 31), None],
        "at": [moment, None],
        "took": [dt.timedelta(hours=25, seconds=1), None],
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "tags": [["x", "y"], []],
        "nothing": [None, None],
    }
    path = tmp_path / "typed.parquet"
    pq.write_table(pa.table(columns), path)
    values = (
        "df['code'][0], str(df['id'][0]), df['price'].max(), df['small'].sum(), df['day'].dt.day.max(), "
        "df['at'].dt.hour.max(), to_seconds(df['took']).max(), df['kind'][1], df['tags'][0]"
    )
    result = run(path, values)
    assert result["answer"] == ["12", str(2**63 - 1), 2.25, 0.1, 31, 23, 90001, "b", "x, y"]
    assert "nested" in str(result["notes"])


@pytest.mark.parametrize("writer", ["pandas", "polars", "feather"])
def test_a_saved_frame_is_read_like_its_csv(run, tmp_path, writer):
    rows = {"plot": ["A", "B", "Total"], "day": ["2024-01-31", "2024-02-01", None], "n": [40, 25, 65]}
    path = tmp_path / ("plots.feather" if writer == "feather" else "plots.parquet")
    if writer == "pandas":
        pd.DataFrame(rows, index=[5, 2, 9]).to_parquet(path)
    elif writer == "polars":
        pl.DataFrame(rows).write_parquet(path)
    else:
        pd.DataFrame(rows).to_feather(path)
    assert run(path, "df['day'].dt.month.count(), df['day'].dt.month.max()")["answer"] == [2, 2]
    assert run(path, f"{SUM}, df.shape[1]")["answer"] == [65, 3]
