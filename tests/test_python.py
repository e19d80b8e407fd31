"""The Python functions, and the magic in a real kernel."""

import os
import signal
import subprocess
import sys
import threading

import pandas as pd
import polars as pl
import pytest
from examples import (
    BY_REGION,
    BY_REGION_QUESTION,
    QUANTITIES,
    ROWS,
    WEST,
    WEST_COUNT,
    WEST_QUESTION,
    returning,
)
from jupyter_client.manager import start_new_kernel
from scripted import PATIENCE

import askdf


@pytest.fixture
def ask(endpoint):
    def call(table, question, **keywords):
        return askdf.ask(table, question, endpoint=endpoint.url, model="scripted", effort="fast", **keywords)

    return call


def test_read_gives_typed_columns_and_takes_overrides(orders):
    frame = askdf.read(orders)
    assert len(frame) == len(ROWS)
    assert [frame[name].dtype.kind for name in ("Order", "Date", "Sales", "Returned")] == ["i", "M", "f", "b"]
    assert askdf.read(str(orders), types={"Order": "text"})["Order"][0] == ROWS[0]["Order"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda orders: askdf.read(orders.with_name("absent.csv")), "does not exist"),
        (lambda orders: askdf.read(orders, sep=";"), "separator"),
        (lambda orders: askdf.read([1, 2]), "not a table"),
        (lambda orders: askdf.ask(orders, ""), "question is empty"),
        (lambda orders: askdf.ask(orders, "How many?", efort="fast"), "effort"),
    ],
)
def test_bad_input_raises_one_kind_of_error(orders, call, words):
    with pytest.raises(askdf.Error, match=words):
        call(orders)


def test_nothing_is_dropped_or_guessed_in_silence(tmp_path, capsys):
    (table := tmp_path / "t.csv").write_text(
        "Item,Due,Size\na,01/02/2024,1\nb,03/04/2024,2\nc,05/06/2024,4\nTotal,,7\n"
    )
    with pytest.warns(UserWarning) as caught:
        frame = askdf.read(table)
    assert [word for word in ("Total", "Due") if not any(word in str(one.message) for one in caught)] == []
    askdf.show(lambda df: [df["Size"].sum()], frame)
    askdf.show(lambda df: [df["Due"].max()], frame)
    total, latest = capsys.readouterr().out.splitlines()
    assert total == "7" and latest.startswith("no answer: ")


@pytest.mark.parametrize("load", [str, pd.read_csv, pl.read_csv], ids=["path", "pandas", "polars"])
def test_ask(ask, orders, endpoint, load):
    endpoint.script(WEST)
    answer = ask(load(orders), WEST_QUESTION)
    assert (answer.value, answer.answer, answer.notes, answer.source) == (
        WEST_COUNT,
        [WEST_COUNT],
        [],
        "code",
    )
    assert answer.program.strip() == WEST.strip()
    step = answer.steps[0]
    assert (step.tag, step.rows_before, step.rows) == ("FILTER", len(ROWS), WEST_COUNT)
    assert set(step.preview["Region"]) == {"West"}
    assert str(answer).startswith(WEST) and str(answer).endswith(f"\n{WEST_COUNT}")


def test_a_follow_up_builds_on_an_answer(ask, orders, endpoint):
    endpoint.script(WEST, WEST.replace("West", "East"))
    ask(orders, "And from the East?", after=ask(orders, WEST_QUESTION))
    assert WEST_QUESTION in str(endpoint.requests[-1]["messages"])


def test_an_awkward_frame_keeps_its_labels_and_values():
    frame = pd.DataFrame(
        {
            0: [1, "two"],
            "Kind": pd.Categorical(["x", None]),
            "Month": pd.period_range("2024-01", periods=2, freq="M"),
        },
        index=pd.Index(["a", "b"], name="Key"),
    )
    seen = askdf.read(frame)
    assert list(seen.columns) == ["Key", "0", "Kind", "Month"]
    assert seen.fillna("gap").to_numpy().tolist() == [
        ["a", "1", "x", "2024-01"],
        ["b", "two", "gap", "2024-02"],
    ]


def test_a_grouped_result_is_a_frame_a_chart_and_a_file(ask, orders, endpoint, tmp_path):
    endpoint.script(BY_REGION)
    answer = ask(orders, BY_REGION_QUESTION)
    assert answer.table["Quantity"].to_dict() == QUANTITIES
    assert answer._repr_html_().count("askdf-bar") == len(QUANTITIES)
    answer.to_csv(tmp_path / "saved.csv")
    assert pd.read_csv(tmp_path / "saved.csv", index_col="Region")["Quantity"].to_dict() == QUANTITIES
    for path, overwrite, words in (
        (tmp_path / "saved.csv", False, "overwrite=True"),
        (orders, True, "same file"),
    ):
        with pytest.raises(askdf.Error, match=words):
            answer.to_csv(path, overwrite=overwrite)


def test_cells_stay_text_in_html(ask, endpoint):
    endpoint.script(returning("df").replace("Compute it", "<img src=x>"))
    html = ask(
        pd.DataFrame({"<i>": ["<script>alert(1)</script>"], "Size": [1]}), "Show all rows"
    )._repr_html_()
    assert "&lt;script&gt;" in html and [tag for tag in ("<script", "<img", "<i>") if tag in html] == []


def test_ask_yields_to_ctrl_c_and_works_afterwards(orders, endpoint):
    endpoint.script({"text": WEST, "hold": threading.Event()}, WEST)
    code = f"""
import signal, sys, askdf
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    askdf.ask(sys.argv[1], {WEST_QUESTION!r})
except KeyboardInterrupt:
    print("interrupted", askdf.ask(sys.argv[1], {WEST_QUESTION!r}).value)
"""
    env = {**os.environ, **endpoint.env}
    process = subprocess.Popen(
        [sys.executable, "-c", code, orders], stdout=subprocess.PIPE, text=True, env=env
    )
    endpoint.wait_for_requests()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[0] == f"interrupted {WEST_COUNT}\n"
    assert endpoint.abandoned.wait(PATIENCE)


def test_the_magic_in_a_kernel(orders, endpoint, tmp_path):
    env = {**os.environ, **endpoint.env, "IPYTHONDIR": str(tmp_path / "ipython")}
    manager, client = start_new_kernel(startup_timeout=PATIENCE, env=env, cwd=str(orders.parent))

    def execute(code):
        outputs = []
        reply = client.execute_interactive(code, timeout=PATIENCE, output_hook=outputs.append)["content"]
        assert reply["status"] == "ok", reply
        return reply["payload"], {output["msg_type"]: output["content"] for output in outputs}

    try:
        endpoint.script(WEST)
        execute("%load_ext askdf\nimport pandas\nsales = pandas.read_csv('orders.csv')")
        question = "What's the count of orders, {1+1} or $sales, from the West?"
        payload, outputs = execute(f"%ask sales {question}")
        assert question in endpoint.requests[0]["messages"][-1]["content"]
        shown = outputs["execute_result"]["data"]
        assert f">{WEST_COUNT}</div>" in shown["text/html"] and "<details>" in shown["text/html"]
        assert payload[0]["source"] == "set_next_input" and WEST.strip() in payload[0]["text"]
        assert execute(payload[0]["text"])[1]["stream"]["text"].strip() == str(WEST_COUNT)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
