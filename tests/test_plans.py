"""The plan language: what each plan computes, and when askdf compiles one."""

import json
import os
from statistics import correlation, stdev, variance

import pytest
from scripted import PATIENCE

TABLES = {
    "orders": """\
Name,Region,Qty,Price,Cost,Bonus,Paid,Date,Shipped,Tags,Note
Ann,West,2,10,4,5,yes,2023-01-02 09:00,2023-01-04 09:00,a; b,Refund asked
Bob,East,1,30,10,,no,2023-01-31 18:30,2023-02-01 20:30,b,late
Cat,West,4,20,0,1,yes,2023-03-04 12:00,2023-03-07 12:00,b; c,
Dan,North,3,50,25,,,2023-06-30 23:00,2023-07-05 23:00,,no refund due
Eve,East,5,40,8,9,yes,2024-01-07 08:15,2024-01-07 08:45,a,
Fay,West,6,10,20,,no,2024-03-06 19:00,2024-03-12 19:00,b,late
""",
    "odd": """\
Firm,Profit and Loss,Price per Unit,"Owner's ""cut"" \\ (%)",2022,2023,Founded,Weight,Month,Opens,Status,Link
Smith and Sons,-20,1,1,10,15,1987,12 kg,2023-05,09:30,not started,C:\\new
O'Neil,-10,2,2,20,18,1994,7 kg,2023-11,18:00,done,a.b
"Black, White or Red",30,3,3,0,40,1999,unknown,2024-02,07:15,not started,axb
Acme Inc.,5,4,4,5,5,2023,0 kg,2024-02,18:45,done to order,(x
""",
    "totals": "Item,Unit,Total\nPens,box,10\nInk,box,20\nPads,each,40\nTotal,box,100\n",
    "zoned": "Event,At\na,2023-01-01T10:00+02:00\nb,2023-01-02T23:30+02:00\nc,2023-01-03T01:00+02:00\n",
    "numbers": "ID,Score\n9007199254740993,2.5\n9007199254740995,1.5\n9007199254740997,0.5\n",
    # What tells these columns' forms comes after their first 12 values.
    "long": "At,Tags\n"
    + "".join(f"2023-01-{day:02} 00:00,t{day}\n" for day in range(1, 14))
    + "2023-01-13 15:00,t1; t2\n",
}
QTY, PRICE = [2, 1, 4, 3, 5, 6], [10, 30, 20, 50, 40, 10]

# Each condition on `orders`, and the names in the rows that it keeps.
CONDITIONS = {
    "Region is West": "Ann Cat Fay",
    "Region is North or East": "Bob Dan Eve",
    "Region is not West": "Bob Dan Eve",
    "Region is not West or East": "Dan",
    "region is North": "Dan",
    "Note is not late": "Ann Cat Dan Eve",
    "Bonus is not 5": "Bob Cat Dan Eve Fay",
    "Paid is yes": "Ann Cat Eve",
    "Paid is no": "Bob Fay",
    "Paid is not yes": "Bob Dan Fay",
    "Qty is 1 or 6": "Bob Fay",
    "Qty is above 4": "Eve Fay",
    "Qty is below 2": "Bob",
    "Qty is at least 5": "Eve Fay",
    "Bonus is at most 5": "Ann Cat",
    "Qty is between 2 and 4": "Ann Cat Dan",
    "Price minus Cost is below -5": "Fay",
    "Cost is above Price": "Fay",
    "Price is above 2 times Cost": "Ann Bob Cat Eve",
    "Price is above the average Price": "Bob Dan Eve",
    "Price is the lowest Price": "Ann Fay",
    "Date is 2023-01-31": "Bob",
    "Date is 2023-01-31 or 2023-06-30": "Bob Dan",
    "Date is after 2023-06-30": "Eve Fay",
    "Date is before 2023-01-31": "Ann",
    "Date is at most 2023-01-31": "Ann Bob",
    "Date is after 2024-01-07 08:00": "Eve Fay",
    "Date is between 2023-01-31 and 2023-06-30": "Bob Cat Dan",
    "Date is 2023-01": "Ann Bob",
    "Date is between 2023-03 and 2023-06": "Cat Dan",
    "year-month of Date is 2023-03 or 2024-03": "Cat Fay",
    "year of Date is 2024": "Eve Fay",
    "quarter of Date is 2": "Dan",
    "month of Date is March": "Cat Fay",
    "month of Date is between February and June": "Cat Dan Fay",
    "month number of Date is 6": "Dan",
    "weekday of Date is Saturday or Sunday": "Cat Eve",
    "day of Date is at least 30": "Bob Dan",
    "hour of Date is at least 18": "Bob Dan Fay",
    "date of Date is date of Shipped": "Eve",
    "Bonus is empty": "Bob Dan Fay",
    "Note is not empty": "Ann Bob Dan Fay",
    "Price is duplicated": "Ann Fay",
    "Note is duplicated": "Bob Fay",
    "Note contains refund": "Ann Dan",
    "Note contains asked or late": "Ann Bob Fay",
    "Note does not contain refund or late": "Cat Eve",
    "Name starts with C": "Cat",
    "Name ends with n": "Ann Dan",
    "Region is West and Qty is above 2": "Cat Fay",
    "Region is North or Qty is 1": "Bob Dan",
    "Region is North or Paid is no and Qty is above 1": "Dan Fay",
}

EXPRESSIONS = {
    "Qty plus Price times 2": [22, 61, 44, 103, 85, 26],
    "(Qty plus Price) times 2": [24, 62, 48, 106, 90, 32],
    "Price minus (Cost minus Qty)": [8, 21, 24, 28, 37, -4],
    "Price divided by Cost": [2.5, 3, None, 2, 5, 0.5],
    "Cost as a percentage of Price": [40, 100 / 3, 0, 50, 20, 200],
    "absolute (Price minus Cost)": [6, 20, 20, 25, 32, 10],
    "Paid plus Paid": [2, 0, 2, None, 2, 0],
    "days from Date to Shipped": [2, 1, 3, 5, 0, 6],
    "Shipped minus Date": [2, 1, 3, 5, 0, 6],
    "hours from Date to Shipped": [48, 26, 72, 120, 0.5, 144],
    "minutes from Date to Shipped": [2880, 1560, 4320, 7200, 30, 8640],
    "length of Region": [4, 4, 4, 5, 4, 4],
    "word count of Note": [2, 1, None, 3, None, 1],
    "Qty times decade of Date": [qty * 2020 for qty in QTY],
}

MEASURES = {
    "total Qty": 21,
    "total Qty times Price": 540,
    "average Bonus": 5,
    "median Price": 25,
    "highest Price": 50,
    "lowest Bonus": 1,
    "earliest Date": "2023-01-02T09:00:00",
    "latest date of Date": "2024-03-06",
    "standard deviation of Qty": stdev(QTY),
    "variance of Qty": variance(QTY),
    "range of Price": 40,
    "range of Date": 429,
    "interquartile range of Qty": 2.5,
    "90th percentile of Qty": 5.5,
    "number of distinct Note": 3,
    "number of distinct items of Tags": 3,
    "correlation of Qty and Price": correlation(QTY, PRICE),
    "number of rows": 6,
    "number of duplicate rows": 0,
    "number of rows where Paid is no": 2,
    "percentage of rows where Region is West": 50,
    "percentage of rows where Note is late": 100 / 3,
    "percentage of rows where Paid is yes": 50,
    "percentage of total Price where Region is West": 25,
    "percentage of total Price where Paid is no": 25,
    "average Price weighted by Qty": 540 / 21,
    "average Bonus weighted by Qty": 59 / 11,
    "total Price divided by the total Qty": 160 / 21,
    "total Cost as a percentage of the total Price": 6700 / 160,
    "highest Price minus the average Bonus": 45,
    "total Price plus the total Cost": 227,
    "total Price divided by 60": 160 / 60,
    "total Price minus the total Cost divided by the total Qty": 93 / 21,
    "total Cost divided by the total Price times 100": 6700 / 160,
    "number of rows where Region is West divided by the number of rows": 0.5,
    "number of rows where Region is West as a percentage of the number of rows": 50,
}

# A result that is a table gives its values without its labels.
PLANS = {
    "orders": {
        **{f"Keep rows where {test}, then return Name.": kept.split() for test, kept in CONDITIONS.items()},
        **{f"Return {expression}.": values for expression, values in EXPRESSIONS.items()},
        **{f"Get the {measure}.": [value] for measure, value in MEASURES.items()},
        "Count the rows.": [6],
        "Keep rows where Qty is above 9, then count the rows.": [0],
        "Keep rows where Qty is 1, then return Name and Price.": ["Bob", 30],
        "Get the distinct Region.": ["West", "East", "North"],
        "Get the distinct items of Tags.": ["a", "b", "c"],
        "Get the column with the most empty cells.": ["Bonus"],
        "Get the Name with the highest Price.": ["Dan"],
        "Get the Name with the lowest Price.": ["Ann"],
        "Get the Name with the latest Date.": ["Fay"],
        "Get the Name and Qty with the earliest Date.": ["Ann", 2],
        "Get the year of Date with the highest Qty times Price.": [2024],
        "Get the 2 Name with the highest Qty.": ["Fay", "Eve"],
        "Get the Name with the 3rd lowest Qty.": ["Dan"],
        "Get the 4 Name with the lowest Bonus.": ["Cat", "Ann", "Eve"],
        "Get the 2 highest Price.": [50, 40],
        "Get the 3 lowest Price.": [10, 10, 20],
        "Get the 3 lowest distinct Price.": [10, 20, 30],
        "Get the 2nd highest Price.": [40],
        "Get the Region with the highest total Qty.": ["West"],
        "Get the Region with the lowest total Bonus.": ["West"],
        "Get the 2 Region with the lowest average Price.": ["West", "East"],
        "Get the Region with the 2nd highest total Price.": ["North"],
        "Get the Region with the highest average Price among those with at least 2 rows.": ["East"],
        "Get the Region with the fewest rows among those with more than 1 rows.": ["East"],
        "Get the Region with the highest percentage of rows where Paid is yes.": ["West"],
        "Get the month of Date with the highest total Qty.": ["March"],
        "Get the Region and Paid with the most rows.": ["West", True],
        "Get the Region with the most rows.": ["West"],
        "Get the Region with the 2nd most rows.": ["East"],
        "Get the 2 Region with the fewest rows.": ["North", "East"],
        "Get the items of Tags with the most rows.": ["b"],
        "Get the total Qty per items of Tags.": [7, 13, 4],
        "Get the total Qty per Region.": [6, 3, 12],
        "Get the total Qty per month of Date.": [8, 10, 3],
        "Get the number of rows per year of Date.": [4, 2],
        "Count rows per Region, then take the highest.": ["West"],
        "Get the total Qty per Region, then take West minus East.": [6],
        "Get the total Qty per Region, then take West divided by East.": [2],
        "Get the total Qty per Paid, then take yes minus no.": [4],
        "Get the total Qty per year of Date, then take the percent change from 2023 to 2024.": [10.0],
        "Get the total Qty per year-month of Date, then take 2024-01 minus 2023-01.": [2],
        "Get the total Qty per Region, then take the larger of North and East.": ["East"],
        "Get the total Qty per Region, then take the smaller of North and East.": ["North"],
        "Get the total Qty per Region, then check whether West is above East.": [True],
        "Get the total Qty per Region, then count those above 5.": [2],
        "Get the total Qty per Region, then list those at most 6.": ["East", "North"],
        "Get the total Qty per Region, then keep those where it is equal to 3.": ["North"],
        "Get the total Qty per Region, then get their highest.": [12],
        "Get the total Qty per Region, then get their lowest.": [3],
        "Get the total Qty per Region, then get their average.": [7],
        "Get the total Qty per Region, then get their median.": [6],
        "Get the total Qty per Region, then check whether any is above 5.": [True],
        "Get the total Qty per Region, then check whether all are above 5.": [False],
        "Get the total Price per Region, then turn them into percentages.": [43.75, 31.25, 25],
        "Keep rows where Paid is yes, get the number of rows per Region, then take West minus North.": [2],
        "Check whether Cost is above Price in any row.": [True],
        "Check whether Bonus is above 0 in every row.": [False],
        "Keep rows where Price is above 30, then check whether Paid is yes in every row.": [False],
        "Check whether the average Price is above 50.": [False],
        "Check whether the total Price is above the total Cost.": [True],
        "Check whether the Region with the most rows is West.": [True],
        "Check whether the Name with the highest Qty is not Fay.": [False],
        "Check whether the number of distinct Name is the number of rows.": [True],
        "Check whether the latest Date is after 2024-01-01.": [True],
        "Check whether the latest Date is 2024-03-06.": [True],
        "Check whether the latest Date is after 2024-03-06.": [False],
        "Check whether the year-month of Date with the most rows is 2023-01.": [True],
        "Take the first row, then return Name.": ["Ann"],
        "Take the last 2 rows, then get the average Price.": [25],
        "Take the row with the highest Qty, then return Name.": ["Fay"],
        "Take the 2 rows with the highest Qty, then get the average Price.": [25],
        "Take the 2 rows with the highest Qty times Price, then get the total Qty times Price.": [350],
        "Get the average Price, then round to 1 decimal.": [26.7],
        "Get the average Price per Region, then round to 0 decimals.": [35, 50, 13],
        "Return Price divided by 3, then round to 0 decimals.": [3, 10, 7, 17, 13, 3],
        "Keep rows where Qty is below 3, return Price divided by 3, then round to 2 decimals.": [3.33, 10],
        # A ratio over zero is unknown wherever the zero comes from.
        "Get the Name with the highest Price divided by Cost.": ["Eve"],
        "Get the Name with the highest Price divided by (Qty minus 1).": ["Dan"],
        "Get the Name with the highest total Price divided by the total Cost.": ["Eve"],
    },
    "odd": {
        "Get the total Profit and Loss.": [5],
        "Get the average Price per Unit per Status, then take done minus done to order.": [-2],
        'Get the total Owner\'s "cut" \\ (%).': [10],
        "Get the Firm with the highest 2023 minus 2022.": ["Black, White or Red"],
        "Keep rows where 2023 is above 2022, then count the rows.": [2],
        "Keep rows where Founded is 2023, then return Firm.": ["Acme Inc."],
        "Keep rows where Firm is Smith and Sons and 2023 is above 1, then return Founded.": [1987],
        "Keep rows where Firm is Black, White or Red or O'Neil, then return Founded.": [1994, 1999],
        "Keep rows where Firm is Acme Inc., then return Founded.": [2023],
        "Keep rows where Link is C:\\new, then return Founded.": [1987],
        "Keep rows where Link contains a.b or (x, then return Founded.": [1994, 2023],
        "Keep rows where Profit and Loss is between -20 and -10, then count the rows.": [2],
        "Keep rows where Status is not started, then count the rows.": [2],
        "Get the decade of Founded with the most rows.": [1990],
        "Get the total Weight.": [19],
        "Keep rows where Weight is above 10, then return Founded.": [1987],
        "Get the Firm with the highest 2023 divided by Weight.": ["O'Neil"],
        "Keep rows where year of Month is 2023, then count the rows.": [2],
        "Keep rows where Month is after 2023-05, then count the rows.": [3],
        "Keep rows where hour of Opens is 18, then count the rows.": [2],
        "Get the total Profit and Loss per Founded, then take the percent change from 1987 to 1994.": [50],
    },
    "totals": {
        "Get the total Total.": [70],
        "Get the Item with the highest Total.": ["Pads"],
        "Keep rows where Item is Total, then return Total.": [100],
        "Keep rows where Total is above 15, then count the rows.": [2],
        "Keep rows where Unit is box, then get the total Total.": [30],
    },
    "zoned": {
        "Keep rows where At is 2023-01-02, then return Event.": ["b"],
        "Return hour of At.": [10, 23, 1],
    },
    "numbers": {"Get the ID with the highest Score.": [9007199254740993]},
    "long": {
        "Keep rows where At is 2023-01-13, then count the rows.": [2],
        "Get the number of distinct items of Tags.": [13],
    },
}

# Plans on `orders` that the model must write the code for.
OUTSIDE = [
    "Total the quantity of each region, take the largest.",
    "Get the total Discount.",
    "Get the total Name.",
    "Get the total Qty per year of Price times Name.",
    "Get the correlation of Qty and Price per Region.",
    "Keep rows where Qty is many, then count the rows.",
    "Keep rows where Qty is between 5 and 2, then count the rows.",
    "Keep rows where Qty is 1); print(1, then count the rows.",
    "Keep rows where Qty contains 1, then count the rows.",
    "Keep rows where month of Date is Smarch, then count the rows.",
]

# Plans on `orders` at the edge of the language: askdf may leave them to the model, but not get them wrong.
MARGINAL = {
    "Keep rows where Qty is equal to 3, then count the rows.": [1],
    "Keep rows where Note is late or empty, then count the rows.": [4],
    "Keep rows where items of Tags is a, then count the rows.": [2],
    "Get the percentage of rows where items of Tags is a.": [100 / 3],
    "Get the total Qty plus 100.": [121],
    "Get the number of distinct Qty divided by 2.": [3],
    "Get the 50th percentile of Paid.": [1],
    "Get the Region with the highest average Price, then round to 1 decimal.": ["North"],
    "Check whether the month of Date with the highest total Qty is after April.": [False],
    "Keep rows where Region is West, then check whether the Qty minus 1 with the highest Qty "
    "is above the average Qty.": [True],
}

OWN_CODE = "    # ANSWER\n    return [len(df) * 1000]\n"


def planned(plan, code=""):
    return f"def solution(df):\n    # PLAN: {plan}\n{code}"


@pytest.fixture(scope="module")
def log(askdf, tmp_path_factory):
    """What one `askdf dataset` process made of every plan, by table and plan."""
    folder = tmp_path_factory.mktemp("plans")
    for name, text in TABLES.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    cases = [(table, plan, "") for table, plans in PLANS.items() for plan in plans]
    cases += [("orders", plan, OWN_CODE) for plan in [*OUTSIDE, *MARGINAL]]
    lines = [
        {"id": f"{table} {plan}", "table": f"{table}.csv", "question": "?", "program": planned(plan, code)}
        for table, plan, code in cases
    ]
    (folder / "plans.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ASKDF_")]:
            patch.delenv(name)
        user = {"ASKDF_CONFIG": folder / "config.toml", "XDG_STATE_HOME": folder / "state"}
        done = askdf("dataset", folder / "plans.jsonl", "--out", folder / "out.jsonl", env=user)
    assert done.returncode == 0, done.stderr
    entries = map(json.loads, (folder / "out.jsonl.log").read_bytes().splitlines())
    return {tuple(entry["id"].split(" ", 1)): entry for entry in entries}


def example(entry):
    assert "dropped" not in entry, entry["dropped"]
    return entry["examples"][0]


def assert_gives(entry, expected):
    code = example(entry)["messages"][-1]["content"]
    close = [pytest.approx(value) if isinstance(value, float) else value for value in expected]
    assert entry["answer"] == close, code


@pytest.mark.parametrize(("table", "plan"), [(table, plan) for table in PLANS for plan in PLANS[table]])
def test_a_plan_computes_what_it_says(log, table, plan):
    assert_gives(log[table, plan], PLANS[table][plan])


@pytest.mark.parametrize("plan", OUTSIDE)
def test_a_plan_outside_the_language_keeps_its_own_code(log, plan):
    assert not example(log["orders", plan])["compiled"]
    assert_gives(log["orders", plan], [6000])


@pytest.mark.parametrize("plan", MARGINAL)
def test_a_marginal_plan_is_right_or_left_to_the_model(log, plan):
    if example(log["orders", plan])["compiled"]:
        assert_gives(log["orders", plan], MARGINAL[plan])


def test_a_tie_is_noted(log):
    [note] = log["orders", "Get the Name with the lowest Price."]["notes"]
    assert "2 rows tie" in note


def test_a_compiled_program_still_leaves_out_the_total_when_the_file_grows(askdf, log, tmp_path):
    code = example(log["totals", "Get the total Total."])["messages"][-1]["content"]
    (tmp_path / "grown.csv").write_text(TABLES["totals"].replace("Total,box", "Clips,box,5\nTotal,box"))
    done = askdf("run", tmp_path / "grown.csv", "-", "--json", input=code)
    assert json.loads(done.stdout)["answer"] == [75], code


@pytest.fixture
def ask(askdf, endpoint, tmp_path):
    def run(reply, model="askdf", table=TABLES["orders"]):
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        endpoint.script(reply)
        flags = ["--json", "--effort=fast", "--endpoint", endpoint.url, "--model", model]
        done = askdf("ask", tmp_path / "table.csv", "How many?", *flags)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    return run


def test_generation_stops_at_the_end_of_the_plans_line(ask, endpoint):
    # The scripted server sends a line break in one piece with the word after it.
    more = "    # FILTER: on and on\n" * 60
    reply = planned("Keep rows where Region is West, then count the rows.", more)
    answer = ask({"text": reply, "delay": 0.01})
    assert answer["answer"] == [3]
    assert "rows = df[df['Region'] == 'West']" in answer["program"]
    assert answer["tokens"] < 30
    assert endpoint.abandoned.wait(PATIENCE)


def test_a_whole_plan_needs_no_code_after_it(ask):
    assert ask({"text": planned("Count the rows."), "finish": "length"})["answer"] == [6]


def test_the_model_writes_the_code_for_a_plan_outside_the_language(ask):
    reply = planned("Count the rows in thousandths.", OWN_CODE)
    answer = ask(reply)
    assert (answer["answer"], answer["program"]) == ([6000], reply)


def test_another_model_is_never_compiled_for(ask):
    reply = planned("Count the rows.", OWN_CODE)
    assert ask(reply, model="scripted")["answer"] == [6000]
    assert ask(reply, model="askdf:latest")["answer"] == [6]


def test_a_lacking_column_gives_no_answer(ask, endpoint):
    answer = ask(planned("Keep rows where Region is West, then get the average [no column for age]"))
    assert (answer["answer"], answer["reason"]) == (None, "The table has no column for age.")
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "cell",
    [
        "x'] | (df['N'] > 0) | df['N",
        "\"'''\\",
        "{len(df)} # ANSWER",
        "x\u2028    return [99]",
        "```python",
    ],
)
def test_a_cell_that_looks_like_code_stays_text(ask, cell):
    quoted = cell.replace('"', '""')
    table = f'Label,N\nplain,1\n"{quoted}",2\nother,4\n'
    answer = ask(planned(f"Keep rows where Label is {cell}, then get the total N."), table=table)
    assert answer["answer"] == [2], answer
