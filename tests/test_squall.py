"""The translation of SQUALL's SQL, judged by `askdf dataset` on tables laid out like WikiTableQuestions'."""

import json
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "models" / "training"))
from squall import cases  # noqa: E402

TABLES = {
    "races": [
        ["Year", "Runner", "Venue", "Place", "Time", "Prize"],
        ["2001", "Zoë O'Hara (IRL)", "Cork, Ireland", "3rd", "2:10", "1,200"],
        ["2002", "Ana Ruiz (ESP)", "Vigo, Spain", "1st", "1:58", "3,000"],
        ["2003", "Mia Lind (SWE)", "Lugo, Spain", "2nd", "10:02", ""],
        ["2005", "Ana Ruiz (ESP)", "Oslo\\nNorway", "1st", "2:01", "500"],
    ],
    "games": [
        ["Date", "Opponent", "Result", "Televised"],
        ["March 4, 1990", "at Owls", "W 21–7", "Yes"],
        ["April 1, 1990", "Hawks", "L 10–13", "No"],
        ["April 15, 1990", "at Crows", "W 9–3", "Yes"],
    ],
}

# Table, question, SQL, gold answer, and a piece of the program that shows the idiom.
EXAMPLES = [
    (
        "races",
        "when did zoe o'hara run?",
        r"select c1 from w where c2_first = 'zoe o\'hara'",
        "2001",
        "Zoë O'Hara",
    ),
    (
        "races",
        "how many in spain?",
        "select count ( * ) from w where c3_address = 'spain'",
        "2",
        "contains('Spain'",
    ),
    ("races", "how many wins?", "select count ( c1 ) from w where c4_number = 1", "2", "== '1st'"),
    (
        "races",
        "the slowest year?",
        "select c1 from w order by c5 desc limit 1",
        "2003",
        "to_seconds(df['Time'])",
    ),
    ("races", "the last venue?", "select c3 from w order by id desc limit 1", "Oslo\\nNorway", "iloc[-1]"),
    ("races", "which year had no prize?", "select c1 from w where c6 is null", "2003", "isna()"),
    (
        "races",
        "who ran most?",
        "select c2 from w group by c2 order by count ( * ) desc limit 1",
        "Ana Ruiz",
        "counts.idxmax()",
    ),
    (
        "races",
        "who won most money?",
        "select c2 from w group by c2 order by sum ( c6_number ) desc limit 1",
        "Ana Ruiz",
        "df.groupby('Runner')['Prize'].sum()",
    ),
    (
        "races",
        "who ran once?",
        "select c2 from w group by c2 having count ( * ) = 1",
        "Zoë O'Hara|Mia Lind",
        "== 1",
    ),
    (
        "races",
        "prizes from 2001 to 2002?",
        "select sum ( c6_number ) from w where c1_number >= 2001 and c1_number <= 2002",
        "4,200",
        "between(2001, 2002)",
    ),
    (
        "races",
        "which years came before mia lind's?",
        "select c1 from w where c1_number < ( select c1_number from w where c2_first = 'mia lind' )",
        "2001|2002",
        "df['Year'] < year",
    ),
    (
        "races",
        "how much more was paid in 2002 than in 2005?",
        "select ( select c6_number from w where c1 = 2002 ) - ( select c6_number from w where c1 = 2005 )",
        "2500",
        "first - second",
    ),
    (
        "races",
        "is 2001 above or below 2003?",
        "select ( select id from w where c1 = 2001 ) < ( select id from w where c1 = 2003 )",
        "above",
        "'above' if first < second else 'below'",
    ),
    ("races", "are there over 9 races?", "select ( select count ( * ) from w ) > 9", "no", "> 9"),
    ("races", "prizes in the first 2?", "select sum ( c6_number ) from w where id <= 2", "4200", "index < 2"),
    (
        "games",
        "who came after the hawks?",
        "select c2_raw from w where id = ( select id from w where c2_raw = 'hawks' ) + 1",
        "Crows",
        "df.loc[position + 1]",
    ),
    (
        "games",
        "how many wins in april?",
        "select count ( * ) from w where c3_result = 'w' and c1_month = 4",
        "1",
        "df['Date'].dt.month == 4",
    ),
    ("games", "who on april 1?", "select c2 from w where c1 = 'april 1, 1990'", "Hawks", "== '1990-04-01'"),
    (
        "games",
        "how many were not on tv?",
        "select count ( * ) from w where c4 = 'no'",
        "1",
        "~df['Televised']",
    ),
    (
        "games",
        "when was the closest game?",
        "select c1 from w order by abs ( c3_number1 - c3_number2 ) limit 1",
        "April 1, 1990",
        "df['gap'] = abs(",
    ),
]


def translated(folder, examples, held_out=()):
    (folder / "csv").mkdir()
    (folder / "data").mkdir()
    for name, rows in TABLES.items():
        (folder / "csv" / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    gold, entries = "id\tutterance\tcontext\ttargetValue\n", ""
    for number, (table, question, sql, answer, *_) in enumerate(examples):
        gold += f"q{number}\t{question}\tcsv/{table}.csv\t{answer}\n"
        entries += (
            json.dumps({"id": f"q{number}", "csv": f"csv/{table}.csv", "question": question, "sql": sql})
            + "\n"
        )
    (folder / "data" / "training.tsv").write_text(gold, "utf-8")
    (folder / "squall.jsonl").write_text(entries, "utf-8")
    return list(cases(folder / "squall.jsonl", folder, set(held_out)))


def test_programs_use_the_idioms_and_reach_the_gold_answers(askdf, tmp_path):
    lines = translated(tmp_path, EXAMPLES)
    for line, (*_, idiom) in zip(lines, EXAMPLES, strict=True):
        assert idiom in line["program"]
    questions = tmp_path / "cases.jsonl"
    questions.write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = askdf("dataset", str(questions), "--out", str(tmp_path / "out.jsonl"))
    assert done.returncode == 0, done.stderr
    log = [json.loads(line) for line in (tmp_path / "out.jsonl.log").read_text("utf-8").splitlines()]
    log = [entry for entry in log if "id" in entry]
    assert len(log) == len(EXAMPLES)
    assert [entry for entry in log if entry.get("dropped")] == []


def test_a_case_is_a_line_for_the_dataset_command(tmp_path):
    sql = "select c3 from w where c4 = '1st' order by c1_number desc limit 1"
    assert translated(tmp_path, [("races", "where was the last win?", sql, "Oslo\\nNorway")]) == [
        {
            "id": "q0",
            "table": str(tmp_path / "csv" / "races.csv"),
            "question": "where was the last win?",
            "answer": ["Oslo\nNorway"],
            "wikitq": True,
            "program": "def solution(df):\n"
            "    # PLAN: Venue with latest Year for Place 1st.\n"
            "    # FILTER: 1st\n"
            "    rows = df[df['Place'] == '1st']\n"
            "    # SORT: latest Year\n"
            "    row = rows.loc[rows['Year'].idxmax()]\n"
            "    # ANSWER\n"
            "    return [row['Venue']]\n",
        }
    ]


def test_held_out_tables_give_no_cases(tmp_path):
    lines = translated(tmp_path, EXAMPLES, held_out=["csv/races.csv"])
    assert {line["table"] for line in lines} == {str(tmp_path / "csv" / "games.csv")}


@pytest.mark.parametrize(
    "sql",
    [
        "select c1 from w where (",
        "select c9 from w",
        "select 2005 - 2001",
        "select present_ref - c1_number from w where id = 1",
        "select count ( * ) from w where c2 = 'nobody'",
    ],
)
def test_sql_without_a_faithful_program_is_skipped(tmp_path, sql):
    assert translated(tmp_path, [("races", "how many?", sql, "4")]) == []
