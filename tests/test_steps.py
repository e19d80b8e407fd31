"""What the worker records about a program: values, rows, evidence, ties and unread cells.

Most tests call the worker's `execute` in this process, on programs of their own with one step a line.
"""

import json
import random
import textwrap

import numpy as np
import pandas as pd
import pytest
from conftest import TABLES

from askdf import read
from askdf._worker.execute import execute

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")

ORDERS = read(TABLES / "orders.csv")
MESSY = pd.DataFrame(
    {
        "Size": ["12 km", "n/a", "unknown", "unknown", None, "3 of 4"],
        "When": ["01/02/2023", "03/04/2023"] * 3,
        "Lap": ["1:02.5", "DNF", "0:30", "0:30", "1:00:00", None],
    }
)


def run(body, frame=ORDERS, tag="COMPUTE"):
    lines = textwrap.dedent(body).strip().replace("; ", "\n").splitlines()
    program = "def solution(df):\n" + "".join(f"    {line}\n" for line in lines)
    steps = [{"tag": tag, "lines": (at, at + 1)} for at, line in enumerate(lines, 1) if line[0] != " "]
    return execute(program, steps, frame.copy(), 1 << 30)


def output(body, frame=ORDERS):
    result = run(body, frame)["result"]
    assert "Ok" in result, result
    return result["Ok"]


def traced(record):
    return None if record["source_rows"] is None else np.flatnonzero(record["source_rows"]).tolist()


def where(condition):
    return ORDERS.query(condition).index.tolist()


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("[np.int8(3), np.float32(0.1), np.bool_(True), np.str_('a')]", [3, 0.1, True, "a"]),
        ("len(df)", [40]),
        ("'text'", ["text"]),
        ("[2.0, 2.5, -0.0, 1e300]", [2, 2.5, 0, 1e300]),
        ("[np.nan, None, pd.NA, pd.NaT, np.timedelta64('NaT', 's'), np.inf]", [None] * 5 + ["inf"]),
        ("[df['Date'].min(), pd.Timestamp('2023-01-02 03:04')]", ["2022-10-17", "2023-01-02T03:04:00"]),
        ("df['Date'].values[:1]", ["2022-10-17"]),
        ("[df['Date'].dt.date[0], df['Date'].dt.to_period('Q')[0]]", ["2022-10-17", "2022Q4"]),
        ("pd.to_timedelta(['3D', '90s', '-25h'])", ["3 days", "00:01:30", "-1 day 01:00:00"]),
        ("df['Region'].unique()", ["West", "East", "South", "North"]),
        ("set(df['Region'])", ["East", "North", "South", "West"]),
        ("list(set(df['Region']))", ["East", "North", "South", "West"]),
        ("[[1, (2, 3)], np.array([[4], [5]]), np.array(6), {'a': [7]}, range(8, 10)]", list(range(1, 10))),
        ("[0, [(n for n in df['Quantity'][:2])]]", [0, 7, 1]),
        ("df.head(3).groupby('Region')['Order'].agg(list)", ["1002", "1001, 1003"]),
        ("df.groupby(['Region', 'Product']).size().index[:2]", ["East", "Cable", "East", "Chair"]),
        ("pd.Series([9007199254740993123, None], dtype='Int64')", [9007199254740993123, None]),
        ("pd.DataFrame({'a': [9007199254740993123], 'b': [0.5]})", [9007199254740993123, 0.5]),
        ("[10**20]", ["100000000000000000000"]),
    ],
)
def test_a_result_becomes_a_flat_list(expression, answer):
    assert json.dumps(output(f"return {expression}")["answer"]) == json.dumps(answer)


@pytest.mark.parametrize(
    ("expression", "columns", "first", "labels"),
    [
        ("df.groupby('Region')['Quantity'].sum()", ["Region", "Quantity"], ["East", 27], 1),
        ("[df.groupby(['Region', 'Product']).size()]", ["Region", "Product", ""], ["East", "Cable", 2], 2),
        ("df.groupby('Region').agg({'Quantity': ['max']})", ["Region", "Quantity max"], ["East", 6], 1),
        ("df.loc[[3, 1], ['Order', 'Date']]", ["Order", "Date"], [1004, "2022-11-17"], 0),
        ("{'rows': len(df), 'share': 0.5}", ["", ""], ["rows", 40], 1),
    ],
)
def test_a_labelled_result_is_also_a_table(expression, columns, first, labels):
    result = output(f"return {expression}")
    table = result["table"]
    assert (table["columns"], table["rows"][0], table["labels"]) == (columns, first, labels)
    assert result["answer"] == [cell for row in table["rows"] for cell in row[labels:]]


def test_a_shortened_result_says_so():
    assert output("return range(10**12)")["notes"] == ["Shortened to the first 200,000 values."]
    result = output("return pd.Series(range(200_001))")
    assert result["notes"] == ["Shortened to the first 200,000 of 200,001 rows."]
    assert result["table"]["total_rows"] == 200_001


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("a = 1; b = df['Nope']; return b", 2, "KeyError: 'Nope'"),
        ("def inner():\n    return 1 / 0\nreturn inner()", 2, "ZeroDivisionError: division by zero"),
        ("return [df['Sales'].mean]", None, "call mean with ()"),
        ("return df.groupby('Region')", None, "still in groups"),
        ("a = 1; return (", 2, "SyntaxError"),
    ],
)
def test_an_error_points_at_its_line(body, line, message):
    failure = run(body)["result"]["Err"]
    assert (failure["kind"], failure["line"]) == ("exception", line)
    assert message in failure["message"]


def test_each_step_records_its_rows_and_a_preview():
    body = """
        rows = df[df['Quantity'] > 7]
        rows['Each'] = rows['Sales'] / rows['Quantity']
        row = rows.loc[rows['Each'].idxmax()]
        groups = rows.groupby('Region')
        total = rows['Sales'].sum()
        return [1 / 0]"""
    steps = run(body)["steps"]
    assert [(step["rows_before"], step["rows"]) for step in steps] == [
        (40, 8),
        (8, 8),
        (8, 1),
        (8, 3),
        (8, None),
    ]
    assert "Each" not in steps[0]["preview"]["columns"]
    assert steps[1]["preview"]["rows"][0][-1] == 179
    assert steps[2]["preview"]["rows"][0][:2] == [1030, "2023-10-02"]
    assert steps[3]["preview"]["rows"] == [["North", 2], ["South", 4], ["West", 2]]


def test_a_filter_that_is_only_a_condition_counts_the_rows_that_meet_it():
    step = run("west = df['Region'] == 'West'; return [west.sum()]", tag="FILTER")["steps"][0]
    assert (step["rows"], traced(step)) == (12, where("Region == 'West'"))


def test_a_value_that_has_no_preview_does_not_fail_the_program():
    reply = run("endless = range(10**30); return [endless[1]]")
    assert (reply["steps"][0], reply["result"]["Ok"]["answer"]) == ({}, [1])


def test_the_preview_of_a_wide_table_says_what_it_leaves_out():
    wide = pd.DataFrame({f"c{n}": range(20) for n in range(100)})
    preview = run("df['new'] = 1; return [1]", wide)["steps"][0]["preview"]
    assert "(61 more columns)" in preview["columns"]
    assert (preview["columns"][-1], len(preview["rows"]), preview["total_rows"]) == ("new", 10, 20)


@pytest.mark.parametrize(
    ("body", "condition"),
    [
        ("rows = df[df['Region'] == 'West']; return [len(rows)]", "Region == 'West'"),
        ("return [df.query('Quantity > 8').shape[0]]", "Quantity > 8"),
        ("least = 8; return list(df.query('Quantity > @least')['Order'])", "Quantity > 8"),
        ("row = df.loc[df['Sales'].idxmax()]; return [row['Customer']]", "Order == 1030"),
        ("return [df['Sales'].max()]", "Order == 1030"),
        ("rows = df.head(9); return [rows['Sales'].corr(rows['Quantity'])]", "Order < 1010"),
        ("return [df.sort_values('Sales').reset_index(drop=True).loc[0, 'Order']]", "Order == 1032"),
        ("return [df.sort_values('Sales', ignore_index=True)['Order'][0]]", "Order == 1032"),
        ("return [df.sort_values('Sales')['Customer'].values[-1].upper()]", "Order == 1030"),
        ("return [df.sort_values('Sales')['Order'].tolist()[1]]", "Order == 1011"),
        (
            "df.sort_values('Sales', inplace=True); df.reset_index(inplace=True); return df.head(1)",
            "Order == 1032",
        ),
        ("return list(df.nsmallest(2, 'Sales')['Product'])", "Order in (1011, 1032)"),
        ("totals = df.groupby('Region')['Sales'].sum(); return [totals.idxmax()]", "Region == 'South'"),
        (
            "m = df.groupby('Region').Sales.mean(); return [m['East'] - m['West']]",
            "Region in ('East', 'West')",
        ),
        ("return [df.groupby(df['Date'].dt.year)['Sales'].sum()[2022]]", "Order <= 1008"),
        (
            "return df.groupby(['Region', 'Product'])['Sales'].sum().loc['West', 'Desk']",
            "Order in (1003, 1026)",
        ),
        ("s = df.groupby('Product')['Sales'].agg(['size']); return s[s['size'] < 6]", "Product == 'Desk'"),
        ("return [df['Product'].value_counts().index[0]]", "Product == 'Chair'"),
        ("return [df['Product'].mode()[0]]", "Product == 'Chair'"),
        ("return [df['Region'].unique()[1]]", "Region == 'East'"),
        ("hits = df['Returned']; return [hits.groupby(df['Region']).mean()['West']]", "Region == 'West'"),
        ("return [(df['Quantity'] > 8).sum()]", "Quantity > 8"),
        ("return [round((df['Quantity'] > 8).mean() * 100, 1)]", "Order > 0"),
        ("df['Each'] = df['Sales'] / df['Quantity']; return df[df['Each'] > 200]", "Product == 'Desk'"),
        ("return [df.set_index('Region').loc['East', 'Sales'].sum()]", "Region == 'East'"),
        ("return [df['Customer'].str.split(' ').explode().value_counts()['AS']]", "Customer == 'Fjord AS'"),
        ("return [to_number(df[df['Returned']]['Sales']).sum()]", "Returned"),
        ("rows = df[df['Order'] < 0]; return [len(rows)]", "Order < 0"),
        ("rows = df.tail(1)\nif len(rows):\n    return list(rows['Order'])\nreturn []", "Order == 1040"),
    ],
)
def test_an_answer_is_traced_to_its_rows(body, condition):
    assert traced(output(body)) == where(condition)


@pytest.mark.parametrize(
    "body",
    [
        "return df.merge(df, on='Region').head(2)",
        "return [df['Order'].shift(1)[5]]",
        "return pd.concat([df.tail(2), df], ignore_index=True).head(1)",
        "return pd.DataFrame(df.values[::-1]).head(1)",
        "df.sort_values('Sales', inplace=True, ignore_index=True); return df.head(1)",
        "df = df.iloc[::-1]; df.index = range(40); return df.loc[[0]]",
        "for _ in [1]:\n    df.sort_values('Sales', inplace=True, ignore_index=True)\nreturn df.head(1)",
        "orders = df['Order'].tolist(); orders.reverse(); return [orders[0]]",
        "found = [df['Order'][0]]; found.append(df['Order'][1]); return found",
        "orders = df['Order'].to_numpy(copy=True); np.random.shuffle(orders); return [orders[0]]",
        "return [sorted(df['Sales'])[0]]",
        "return [df['Order'].iloc[::-1].astype('category').values.categories[0]]",
        "def abs(x):\n    return x.iloc[::-1].reset_index(drop=True)\nreturn abs(df).head(1)",
        "return df.apply(lambda column: column.sort_values().values).head(1)",
        "return df.pivot_table(index='Region', columns='Product', values='Sales').loc['West']",
        "return df.groupby(pd.Grouper(key='Date', freq='MS'))['Sales'].sum().head(1)",
        "return [len(df.columns)]",
    ],
)
def test_what_cannot_be_traced_has_no_rows(body):
    assert traced(output(body)) is None


# Each row of this table has a bit of its own, so a sum of `Bit` spells out the rows that went into it.
RESHUFFLES = [
    "x[x['N'] > {n}]",
    "x.loc[x['N'] != {n}]",
    "x.sort_values('N')",
    "x.sort_values(['A', 'N'], ascending=False, ignore_index=True)",
    "x.reset_index(drop=True)",
    "x.set_index(x['A'].rename('label'))",
    "x.set_index((x['Bit'] % 7).rename(None))",
    "x.set_index([x['A'].rename('one'), x['N'].rename('two')])",
    "x.iloc[::-1]",
    "x.iloc[{n}:, :]",
    "x[: 20 + {n}]",
    "x.tail(20 + {n})",
    "x.nlargest(25, 'Bit')",
    "x.drop_duplicates(['A', 'N'])",
    "x.dropna()",
    "x.assign(M=x['N'] * 2)",
]
GROUPINGS = [
    "x",
    "x.groupby('A')[['Bit']].sum()",
    "x.groupby(['A', 'N'], sort=False, as_index=False)['Bit'].sum()",
    "x.groupby('N', dropna=False).agg(Bit=('Bit', 'sum')).reset_index()",
    "x.groupby(x['A'].astype(pd.CategoricalDtype(list('zcyba'))), observed=False)[['Bit']].sum()",
    "x.groupby([pd.cut(x['N'], [-5, -1, 2, 9]), 'A'], observed=False)[['Bit']].sum()",
    "x.groupby('A')['Bit'].apply(lambda bits: bits.sum()).to_frame()",
]
PICKS = [
    "x['Bit'].head(2)",
    "x.sort_values('Bit').reset_index(drop=True)['Bit'][1:3]",
    "list(x[x['Bit'] % 3 == 1]['Bit'])",
    "[x['Bit'].iloc[1::2].sum()]",
]


def test_rows_stay_right_through_random_sorting_filtering_and_grouping():
    chance = random.Random(1)
    table = pd.DataFrame(
        {
            "A": chance.choices(["a", "b", "c", None], k=48),
            "N": chance.choices([0, 1, 2, 3, 4, 5, 6, np.nan], k=48),
            "Bit": [1 << row for row in range(48)],
        }
    )
    for _ in range(200):
        steps = [step.format(n=chance.randrange(3)) for step in chance.choices(RESHUFFLES, k=4)]
        steps.append(chance.choice(GROUPINGS))
        body = "x = df; " + "".join(f"x = {step}; " for step in steps) + f"return {chance.choice(PICKS)}"
        result = output(body, table)
        bits = sum(result["answer"])
        assert traced(result) == [row for row in range(48) if bits >> row & 1], body


@pytest.mark.parametrize(
    ("body", "note"),
    [
        (
            "return [df.loc[df['Quantity'].idxmax(), 'Order']]",
            "4 rows tie on Quantity (9); only 1 was taken.",
        ),
        ("return list(df.nlargest(2, 'Sales')['Order'])", "2 rows tie on Sales (1611); only 1 was taken."),
        (
            "return [df.groupby('Region')['Quantity'].max().idxmax()]",
            "North, South and West tie on Quantity (9); only North was taken.",
        ),
        (
            "rows = df.sort_values('Quantity', ascending=False); return list(rows['Order'].head(3))",
            "4 rows tie on Quantity (9); only 3 were taken.",
        ),
        (
            "return [df.sort_values('Sales').iloc[-2]['Order']]",
            "2 rows tie on Sales (1611); only 1 was taken.",
        ),
        (
            "return [df.sort_values('Quantity').reset_index()['Order'][39]]",
            "4 rows tie on Quantity (9); only 1 was taken.",
        ),
        (
            "return [df.tail(2)['Region'].value_counts().index[0]]",
            "North and West tie on count (1); only North was taken.",
        ),
        (
            "return [df.head(2)['Region'].mode()[0]]",
            "East and West tie on count (1); only East was taken.",
        ),
        (
            "return df.loc[df.groupby('Product')['Quantity'].idxmax()]",
            "2 more rows tie on Quantity within a group; each group's first was taken.",
        ),
        (
            "return [df.merge(df[['Order']]).sort_values('Quantity')['Order'].values[-1]]",
            "4 rows tie on Quantity (9); only 1 was taken.",
        ),
    ],
)
def test_a_tie_is_stated(body, note):
    result = output(body)
    assert (result["notes"], result["tied"]) == ([note], True)


@pytest.mark.parametrize(
    "expression",
    [
        "[df.loc[df['Sales'].idxmax(), 'Order']]",
        "list(df.nlargest(3, 'Sales')['Order'])",
        "list(df.nlargest(2, 'Sales', keep='all')['Order'])",
        "list(df['Quantity'].nlargest(2))",
        "[df.nlargest(2, 'Sales')['Sales'].sum()]",
        "[df.sort_values('Quantity')['Quantity'].iloc[0]]",
        "[df.sort_values(['Quantity', 'Order'])['Order'].iloc[0]]",
        "df.sort_values('Quantity')",
        "list(df.head(2)['Region'].mode())",
    ],
)
def test_a_tie_that_changes_nothing_is_not(expression):
    assert output(f"return {expression}")["notes"] == []


def test_unread_cells_are_counted_once_and_missing_ones_not_at_all():
    body = "sizes = to_number(df['Size']); laps = to_seconds(df['Lap']); return [to_number(df['Size']), laps]"
    reply = run(body, MESSY)
    assert [step["unreadable"] for step in reply["steps"]] == [2, 1, 0]
    assert reply["result"]["Ok"]["answer"] == [12, None, None, None, None, 3, 62.5, None, 30, 30, 3600, None]
    assert reply["result"]["Ok"]["notes"] == [
        "2 cells of Size could not be read as a number and count as missing.",
        "1 cell of Lap could not be read as a duration and counts as missing.",
    ]


def test_helpers_take_one_value_and_typed_columns():
    assert output("return [to_number('3 of 4', 1), to_number('3 of 4', -1), to_date('4 May 2023').month]")[
        "answer"
    ] == [4, 4, 5]
    body = "return [to_number(df['Sales'])[0], to_date(df['Date'])[0], to_seconds(df['Date'].diff())[1]]"
    assert output(body)["answer"] == [626.5, "2022-10-17", 7 * 24 * 3600]
    notes = output("return [df['Size'].apply(to_number).sum()]", MESSY)["notes"]
    assert notes == ["2 cells could not be read as a number and count as missing."]


def test_dates_that_fit_both_orders_are_not_guessed():
    assert run("return to_date(df['When'])", MESSY)["result"]["Err"]["kind"] == "ambiguous"
    assert output("return to_date(df['When'], '%d/%m/%Y')[:1]", MESSY)["answer"] == ["2023-02-01"]


def test_values_reach_the_command_line_exactly(askdf, tmp_path):
    table = tmp_path / "ids.csv"
    table.write_text("Id,Name,Paid\n9007199254740993123,Zoë,yes\n,,\n5,b,no\n7,,\n,c,no\n", encoding="utf-8")
    program = """def solution(df):
    # PLAN: Awkward values.
    # COMPUTE: a cell can be assigned
    df.loc[1, 'Id'] = 6
    # FILTER: names with a Z
    rows = df[df['Name'].str.contains('Z')]
    # ANSWER
    return [rows['Id'], rows['Name'], rows['Paid'], [n / 7e5 for n in range(1, 200)]]
"""
    answer = json.loads(askdf("run", table, "-", "--json", input=program).stdout)
    assert answer["answer"] == [9007199254740993123, "Zoë", True, *(n / 7e5 for n in range(1, 200))]
    assert [(step["tag"], step["rows"]) for step in answer["steps"][:2]] == [("COMPUTE", 4), ("FILTER", 1)]
