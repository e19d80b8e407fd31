"""The commands' output, exit statuses and messages."""

import csv
import json
import os
import platform
import signal
import subprocess
import sys
import threading

import pytest
from conftest import ASKDF
from examples import (
    ANOTHER_WEST_ORDER,
    BY_REGION,
    QUANTITIES,
    ROWS,
    WEST,
    WEST_COUNT,
    WEST_QUESTION,
    returning,
)
from scripted import PATIENCE

COMMANDS = ["ask", "run", "profile", "refresh", "export", "eval", "dataset", "models", "doctor", "settings"]


def test_ask_prints_the_program_the_steps_and_the_answer(askdf, orders, endpoint):
    endpoint.script(WEST)
    done = askdf("ask", orders, WEST_QUESTION, *endpoint.flags)
    assert (done.returncode, done.stderr) == (0, "")
    program, steps, result = done.stdout.split("\n\n")
    assert program == WEST.rstrip()
    assert steps.splitlines()[0] == f"FILTER  orders from the West  {len(ROWS)} → {WEST_COUNT} rows"
    assert result == f"{WEST_COUNT}\n"


def test_several_questions_are_one_conversation_with_an_object_each(askdf, orders, endpoint):
    endpoint.script(WEST, WEST.replace("West", "East"))
    done = askdf(
        "ask", orders, WEST_QUESTION, "And from the East?", "--json", "--effort=fast", env=endpoint.env
    )
    first, second = map(json.loads, done.stdout.splitlines())
    assert {key: first[key] for key in ("answer", "source", "confidence", "reason", "notes")} == {
        "answer": [WEST_COUNT],
        "source": "code",
        "confidence": "high",
        "reason": None,
        "notes": [],
    }
    assert first["steps"][0] == {"tag": "FILTER", "comment": "orders from the West", "rows": WEST_COUNT}
    assert second["answer"] == [sum(row["Region"] == "East" for row in ROWS)]
    assert WEST_QUESTION in json.dumps(endpoint.requests[-1]["messages"])


def test_questions_or_the_table_can_come_from_a_pipe(askdf, orders, endpoint):
    endpoint.script(WEST)
    questions = askdf(
        "ask", orders, "--json", input=f"{WEST_QUESTION}\n\n{WEST_QUESTION}\n", env=endpoint.env
    )
    assert [json.loads(line)["answer"] for line in questions.stdout.splitlines()] == [[WEST_COUNT]] * 2
    table = askdf("ask", "-", WEST_QUESTION, "--json", input=orders.read_text(), env=endpoint.env)
    assert json.loads(table.stdout)["answer"] == [WEST_COUNT]


def test_show_prompt_asks_no_model(askdf, orders, endpoint):
    done = askdf("ask", orders, WEST_QUESTION, "--show-prompt", *endpoint.flags)
    assert (done.returncode, endpoint.requests) == (0, [])
    assert WEST_QUESTION in done.stdout and "Region" in done.stdout


def test_run_gives_a_labelled_table_and_keeps_prints_out_of_the_json(askdf, orders):
    program = BY_REGION.replace("    # ANSWER", "    print('noise')\n    # ANSWER")
    done = askdf("run", orders, "-", "--json", input=program)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["answer"]) == (0, list(QUANTITIES.values()))
    assert answer["table"]["rows"] == [list(pair) for pair in QUANTITIES.items()]


def test_a_long_list_gets_a_line_for_each_value(askdf, orders):
    done = askdf("run", orders, "-", input=returning("df['Order'].tolist()"))
    assert done.stdout.split("\n\n")[1].split() == [row["Order"] for row in ROWS]


def test_no_answer_is_status_one_with_a_reason(askdf, orders):
    done = askdf("run", orders, "-", "--json", input=returning("[df['Quantity'].sum() + df['Sails'].sum()]"))
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["answer"]) == (1, None)
    assert "Sales" in answer["reason"] and done.stderr.startswith("-:4: error: ")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ask", "absent.csv", "How many?"], "absent.csv does not exist"),
        (["ask", "empty.csv", "How many?"], "empty.csv is empty"),
        (["profile", "binary.csv"], "binary file"),
        (["ask", "orders.csv", " "], "question is empty"),
        (["ask", "orders.csv"], "no question"),
        (["ask", "-"], "no question"),
        (["ask", "orders.csv", "How many?", "--timeout", "soon"], "a whole number"),
        (["run", "orders.csv", "absent.py"], "absent.py"),
        (["run", "orders.csv", "empty.csv"], "is empty"),
        (["run", "-", "-"], "both"),
        (["profile", "orders.csv", "--read", "sep=;"], "separator"),
        (["profile", "orders.csv", "--read", "header"], "KEY=VALUE"),
        (["refresh", "orders.csv"], "not a notebook"),
        (["models", "fetch", "enormous"], "no model"),
        (["eval", "orders.csv", "--out", "orders.csv"], "choose a new file"),
    ],
)
def test_bad_input_is_status_two_and_one_line(askdf, orders, endpoint, arguments, words):
    orders.with_name("empty.csv").touch()
    orders.with_name("binary.csv").write_bytes(bytes(range(256)) * 8)
    done = askdf(*arguments, cwd=orders.parent, env=endpoint.env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert words in done.stderr


def test_an_unknown_model_is_named(askdf, orders):
    done = askdf("ask", orders, WEST_QUESTION, "--model", "enormous")
    assert done.returncode == 2 and "enormous" in done.stderr and "askdf models" in done.stderr


def test_profile(askdf, orders):
    profile = json.loads(askdf("profile", orders, "--json").stdout)
    types = {column["name"]: column["type"] for column in profile["columns"]}
    assert (profile["rows"], list(types)) == (len(ROWS), list(ROWS[0]))
    assert [types[name] for name in ("Date", "Region", "Sales", "Returned")] == [
        "date",
        "text",
        "number",
        "yes/no",
    ]
    text = askdf("profile", orders, "--read", "types.Order=text").stdout
    assert text.startswith(f"orders.csv: {len(ROWS)} rows, 8 columns\n")
    assert text.splitlines()[3].split()[:2] == ["Order", "text"]


def test_the_flag_offered_for_an_ambiguity_settles_it(askdf, tmp_path):
    (tmp_path / "t.csv").write_text("It's due,Size\n01/02/2024,1\n03/04/2024,2\n")
    (tmp_path / "p.py").write_text(returning("""[df["It's due"].max()]"""))
    refused = askdf("run", "t.csv", "p.py", cwd=tmp_path)
    assert refused.returncode == 1
    flags = [line[line.index("--read '") :] for line in refused.stdout.splitlines() if "--read '" in line]
    shell = [f"askdf run t.csv p.py --json {flag}" for flag in flags[:2]]
    answers = {
        json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path))["answer"][0] for line in shell
    }
    assert answers == {"2024-04-03", "2024-03-04"}


def test_cells_and_names_cannot_drive_the_terminal(askdf, tmp_path):
    table = tmp_path / "t\x1b[2J.csv"
    table.write_text("Name,Size\n\x1b]0;title\x07,1\nplain,2\n")
    shown = askdf("profile", table).stdout + askdf("run", table, "-", input=returning("df")).stdout
    shown += askdf("profile", tmp_path / "absent\x1b[2J.csv").stderr
    assert "title" in shown and "\x1b" not in shown and "\x07" not in shown


def test_saved_csv_keeps_text_as_text(askdf, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "007", "3-1", 'say "é", twice', "2024-05-01", "a;=b"]
    table, saved = tmp_path / "t.csv", tmp_path / "saved.csv"
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([["=Name", "Size"], *([text, -1.5] for text in texts)])
    assert askdf("run", table, "-", "--csv", saved, input=returning("df")).returncode == 0
    with saved.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    guarded = [f"'{text}" for text in texts[:5]] + texts[5:]
    assert rows == [["'=Name", "Size"], *([text, -1.5] for text in guarded)]


def test_review_without_a_terminal_runs_nothing(askdf, orders, endpoint):
    endpoint.script(WEST)
    done = askdf("ask", orders, WEST_QUESTION, "--review", *endpoint.flags, input="y\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert "not approved" in done.stderr


def start_held_question(orders, endpoint):
    hold = threading.Event()
    endpoint.script({"text": WEST, "hold": hold})
    command = [ASKDF, "ask", orders, WEST_QUESTION, "--json", *endpoint.flags]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    endpoint.wait_for_requests()
    return process, hold


def test_ctrl_c_cancels(orders, endpoint):
    process, _ = start_held_question(orders, endpoint)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE) == ("", "askdf: Cancelled.\n")
    assert process.returncode == 130


@pytest.mark.changes_table
@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.write_text(path.read_text() + ANOTHER_WEST_ORDER),
        lambda path: path.rename(path.with_name("moved.csv")),
        lambda path: path.unlink(),
    ],
    ids=["rewritten", "renamed", "deleted"],
)
def test_a_table_that_changes_during_a_question_is_noted(orders, endpoint, change):
    process, hold = start_held_question(orders, endpoint)
    change(orders)
    hold.set()
    answer = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert answer["answer"] == [WEST_COUNT] and "after it was read" in answer["notes"][0]


def test_a_closed_pipe_is_quiet(orders):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([ASKDF, "profile", orders], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_command_imports_no_heavy_package(orders):
    code = "import sys, askdf.__main__ as m; m.main(); print({'pandas', 'numpy'} & set(sys.modules))"
    command = [sys.executable, "-c", code, "run", orders, "-", "--json"]
    done = subprocess.run(command, input=WEST, capture_output=True, text=True)
    assert (json.loads(done.stdout)["answer"], done.stderr) == ([WEST_COUNT], "set()\n")


def test_doctor_tries_the_worker_and_the_endpoint(askdf, endpoint):
    endpoint.script("Yes")
    done = askdf("doctor", "--json", *endpoint.flags)
    states = {check["name"]: check["state"] for check in json.loads(done.stdout)}
    assert (done.returncode, states["programs"], states["model"]) == (0, "ok", "ok")
    endpoint.script({"status": 401, "text": "No key."})
    done = askdf("doctor", *endpoint.flags)
    assert done.returncode == 1 and "fail  model" in done.stdout


def test_models_lists_the_presets(askdf):
    assert {"small", "large", "paper"} <= {
        model["name"] for model in json.loads(askdf("models", "--json").stdout)
    }
    assert askdf("models").stdout.splitlines()[1].startswith("small ")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(askdf, command):
    assert f"\n  askdf {command}" in askdf(command, "--help").stdout.partition("Example")[2]


def test_bash_completes_commands_and_settings(askdf):
    script = askdf("completions", "bash").stdout
    complete = 'COMP_WORDS=(askdf ask --eff); COMP_CWORD=2; _askdf askdf --eff ask; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash"], input=f"{script}\n{complete}", text=True) == "--effort\n"
    assert (
        "refresh" in askdf("completions", "zsh").stdout and "refresh" in askdf("completions", "fish").stdout
    )


def can_hide_features():
    name, version = platform.libc_ver()
    return (
        platform.machine() == "x86_64" and name == "glibc" and tuple(map(int, version.split("."))) >= (2, 33)
    )


@pytest.mark.skipif(not can_hide_features(), reason="needs glibc 2.33 on x86-64 to hide a processor feature")
def test_an_old_processor_gets_a_message_before_the_module_loads(askdf):
    old = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
    done = askdf("--version", env=old)
    assert done.returncode == 2 and "lacks AVX2" in done.stderr and done.stderr.count("\n") == 1
    code = "import askdf, sys\ntry: askdf.read\nfinally: print('askdf._native' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, **old}, capture_output=True, text=True
    )
    assert done.stdout == "False\n" and "lacks AVX2" in done.stderr
