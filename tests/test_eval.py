"""`askdf eval` and `askdf dataset`, with a scripted model."""

import json
import subprocess
import threading

import pytest
from conftest import ASKDF
from programs import BROKEN, EAST, REFUSAL, WEST, filtered, program


@pytest.fixture
def questions(orders):
    def write(*cases):
        lines = [{"id": f"q{n}", "table": "orders.csv", **case} for n, case in enumerate(cases)]
        path = orders.with_name("questions.jsonl")
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def case(name, answer):
    return {"question": f"How many {name}?", "answer": answer}


def by_question(programs, readings=None):
    def reply(request):
        turn = request["messages"][-1]["content"]
        replies = readings if "| Order |" in turn else programs
        return next(text for word, text in replies.items() if word in turn.rsplit("Question:")[-1])

    return reply


def test_the_report_counts_each_route(askdf, endpoint, questions, tmp_path):
    path = questions(case("first", ["12"]), case("second", ["9"]), case("third", ["5"]), case("ages", None))
    programs = {"first": WEST, "second": EAST, "third": EAST, "ages": REFUSAL}
    endpoint.script(by_question(programs, {"first": "3", "second": "9", "third": "8", "ages": "No answer"}))
    done = askdf("eval", path, "--out", tmp_path / "out.jsonl", "--both", "--json", *endpoint.flags)
    report = json.loads(done.stdout)
    counts = {name: share["count"] for name, share in report.items() if "count" in share}
    assert counts == {
        "accuracy": 2, "fuzzy": 2, "answerable": 1, "refused_when_unanswerable": 1, "code_alone": 2,
        "first_program_alone": 2,
        "end_to_end_alone": 2, "both": 1, "either": 3, "neither": 1, "chose_code_wrongly": 1,
        "chose_reading_wrongly": 0, "marked_high": 3, "right_when_high": 1, "right_when_low": 0,
    }  # fmt: skip
    assert report["agree_against_gold"] == ["q2"]
    assert report["accuracy"]["interval"] == pytest.approx([15.0, 85.0], abs=0.1)
    verdicts = {line["id"]: line["correct"] for line in lines(tmp_path / "out.jsonl")}
    assert verdicts == {"q0": True, "q1": False, "q2": False, "q3": True}


def test_a_killed_run_resumes(askdf, endpoint, questions, tmp_path):
    out = tmp_path / "out.jsonl"
    arguments = [
        "eval",
        questions(*[case(n, ["12"]) for n in "xyz"]),
        "--out",
        out,
        "--jobs",
        "1",
        *endpoint.flags,
    ]
    endpoint.script(WEST, {"text": WEST, "hold": threading.Event()})
    with subprocess.Popen([ASKDF, *arguments]) as process:
        endpoint.wait_for_requests(2)
        process.kill()
    out.write_text(out.read_text() + '{"answer": [1')
    endpoint.script(WEST)
    assert askdf(*arguments).returncode == 0
    assert [line["id"] for line in lines(out)] == ["q0", "q1", "q2"]
    assert len(endpoint.requests) == 4


def test_an_endpoint_is_asked_many_questions_at_once(askdf, endpoint, questions, tmp_path):
    together = threading.Barrier(3, timeout=60)
    endpoint.script(lambda _: (together.wait(), WEST)[1])
    path = questions(*[case(n, ["12"]) for n in "xyz"])
    askdf("eval", path, "--out", tmp_path / "out.jsonl", "--jobs", "3", *endpoint.flags)
    assert [line["correct"] for line in lines(tmp_path / "out.jsonl")] == [True] * 3


def test_a_sample_depends_only_on_its_seed(askdf, endpoint, questions, tmp_path):
    path = questions(*[case("in all", ["12"])] * 30)
    endpoint.script(WEST)
    picks = []
    for number, seed in enumerate([1, 1, 2]):
        askdf("eval", path, "--out", tmp_path / f"{number}", "--sample", 4, "--seed", seed, *endpoint.flags)
        picks.append({line["id"] for line in lines(tmp_path / f"{number}")})
    assert len(picks[0]) == 4
    assert picks[0] == picks[1] != picks[2]


@pytest.mark.parametrize("command", ["eval", "dataset"])
def test_another_file_is_never_overwritten(askdf, endpoint, questions, orders, command):
    path = questions(case("in all", ["12"]))
    before = path.read_bytes()
    endpoint.script(WEST)
    for out in (orders, path):
        done = askdf(command, path, "--out", out, *endpoint.flags)
        assert done.returncode == 2
        assert "--out" in done.stderr
    assert path.read_bytes() == before


def test_wikitablequestions_is_read_as_published(askdf, endpoint, tmp_path):
    files = {
        "data/split.tsv": "id\tutterance\tcontext\ttargetValue\nn-1\twho won?\tcsv/1.csv\tA\\pB|2 points\n",
        "csv/1.tsv": "Team\\nname\tPoints\nA\\pB\t2\nC\t1\n",
        "tagged/data/split.tagged": "id\ttargetCanon\nn-1\tA\\pB|2.0\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    endpoint.script(program(answer="[df['Points'].max(), df['Team name'].iloc[0]]"))
    askdf("eval", tmp_path / "data/split.tsv", "--out", tmp_path / "out.jsonl", *endpoint.flags)
    [line] = lines(tmp_path / "out.jsonl")
    assert (line["answer"], line["correct"]) == ([2, "A|B"], True)


@pytest.fixture
def taught(askdf, endpoint, questions, tmp_path):
    def run(asked, *replies):
        endpoint.script(*replies)
        done = askdf("dataset", questions(asked), "--out", tmp_path / "out.jsonl", *endpoint.flags)
        assert done.returncode == 0, done.stderr
        return {line["task"]: line["messages"] for line in lines(tmp_path / "out.jsonl")}

    return run


def test_examples_use_the_products_own_prompt(askdf, taught, orders):
    examples = taught(case("in the West", ["12"]), WEST)
    prompt = askdf("ask", orders, "How many in the West?", "--show-prompt").stdout.rstrip()
    assert examples["code"] == [
        {"role": "user", "content": prompt},
        {"role": "assistant", "content": WEST.rstrip()},
    ]
    assert examples["selector"][-1]["content"] == "code"


def test_a_failure_is_shown_its_output_and_the_gold_answer_once(endpoint, taught):
    examples = taught(case("in the West", ["12"]), EAST, WEST, "12")
    assert 'The right answer is ["12"], but it gave 8' in endpoint.requests[1]["messages"][-1]["content"]
    assert examples["code"][-1]["content"] == WEST.rstrip()
    assert examples["selector"][-1]["content"] == "reading"
    assert "right answer" not in json.dumps(examples)


def test_a_corrected_error_teaches_repair(taught):
    examples = taught(case("in the West", ["12"]), BROKEN, WEST, "3")
    assert "size_of" in examples["repair"][-2]["content"]
    assert "selector" not in examples


@pytest.mark.parametrize(
    "stated", [program(answer="['West']"), filtered("df['Region'] == 'West'", "[rows['Region'].iloc[0]]")]
)
def test_a_program_that_only_states_the_answer_is_dropped(taught, stated):
    assert "code" not in taught({"question": "Which region ordered most?", "answer": ["West"]}, stated)


def test_a_written_program_needs_no_model(endpoint, taught):
    assert list(taught({"question": "How many in the West?", "program": WEST})) == ["code"]
    assert endpoint.requests == []
