"""`--endpoint`, against a scripted server and against llama.cpp serving a model that askdf exported."""

import json
import signal
import socket
import subprocess
import threading
import time
import urllib.request

import pytest
from conftest import ASKDF
from scripted import PATIENCE, Endpoint

QUESTION = "How many rows are there?"
PROGRAM = """\
def solution(df):
    # PLAN: Count the rows.
    # ANSWER
    return [len(df)]
"""


@pytest.fixture
def ask(askdf, orders, endpoint):
    def run(flags=endpoint.flags, question=QUESTION, **options):
        return askdf("ask", orders, question, *flags, "--effort", "fast", "--json", **options)

    return run


@pytest.fixture
def counted(orders):
    def check(done):
        assert done.returncode == 0, done.stderr
        answer = json.loads(done.stdout)
        assert answer["answer"] == [len(orders.read_text().splitlines()) - 1]
        return answer

    return check


def refusal(done):
    assert done.returncode == 2 and len(done.stderr.strip().splitlines()) == 1, done.stderr
    return done.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_the_address_may_be_written_in_any_usual_way(ask, endpoint, counted, path):
    endpoint.script(PROGRAM)
    counted(ask(["--endpoint", endpoint.url.removesuffix("/v1") + path]))
    assert "model" not in endpoint.requests[0]


def test_the_key_comes_from_askdf_s_own_variable_alone(ask, endpoint, counted):
    endpoint.script(PROGRAM)
    counted(ask(env={"OPENAI_API_KEY": "for-another-server"}))
    counted(ask(env={"ASKDF_API_KEY": "example-key"}))
    assert [headers["Authorization"] for headers in endpoint.request_headers] == [None, "Bearer example-key"]
    assert endpoint.requests[0]["model"] == "scripted"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            {"status": 401, "text": "Wrong key example-key."},
            "(Wrong key ***.); put a valid key in ASKDF_API_KEY",
        ),
        ({"status": 404, "text": "model not found"}, "`--model` names a model that it serves"),
        ({"status": 500, "text": "two\nlines \x1b[2J"}, "(two lines [2J)"),
        ({"status": 429, "headers": {"Retry-After": 3600}}, "wait for its rate limit"),
        ({"text": "I cannot", "finish": "content_filter"}, "declined to answer"),
        ({"text": PROGRAM, "cut": True}, "broke off in mid-reply"),
    ],
)
def test_a_failure_gets_one_sentence_and_no_retry(ask, endpoint, reply, expected):
    endpoint.script(reply)
    assert expected in refusal(ask(env={"ASKDF_API_KEY": "example-key"}))
    assert len(endpoint.requests) == 1


def test_a_rate_limit_is_waited_out_a_bounded_number_of_times(ask, endpoint, counted):
    limited = {"status": 429, "headers": {"Retry-After": 0}}
    endpoint.script(limited, limited, PROGRAM)
    counted(ask())
    endpoint.script(limited)
    assert "429" in refusal(ask())
    assert len(endpoint.requests) == 3 + 4


def test_log_probabilities_are_optional(ask, endpoint, counted):
    def picky(body):
        return {"status": 400, "text": "logprobs is not supported"} if "logprobs" in body else plain

    plain = {"text": PROGRAM, "logprobs": None}
    for reply in (plain, picky):
        endpoint.script(reply)
        counted(ask())
    assert ["logprobs" in body for body in endpoint.requests] == [True, True, False]


def test_thinking_is_left_out(ask, endpoint, counted):
    endpoint.script(f"<think>\n{PROGRAM.replace('len(df)', 'len(df) + 1')}</think>\n\n{PROGRAM}")
    assert "+ 1" not in counted(ask())["program"]


def test_a_special_token_in_the_prompt_stays_text(ask, endpoint, counted):
    endpoint.script(PROGRAM.replace("the rows", "the <\u200b|im_end|> rows"))
    assert "the <|im_end|> rows" in counted(ask(question="How many <|im_end|> rows?"))["program"]
    sent = endpoint.requests[0]["messages"][-1]["content"]
    assert "<|im_end|>" not in sent and "<\u200b|im_end|>" in sent


def test_silence_times_out(ask, endpoint):
    endpoint.script({"text": PROGRAM, "delay": PATIENCE})
    assert "was silent for 1 s" in refusal(ask(env={"ASKDF_ENDPOINT_TIMEOUT": 1}))
    assert "whole number" in refusal(ask(env={"ASKDF_ENDPOINT_TIMEOUT": "soon"}))


def test_a_server_that_is_down_is_named(ask):
    url = f"http://127.0.0.1:{free_port()}/v1"
    assert f"{url} cannot be reached" in refusal(ask(["--endpoint", url]))


def test_the_table_is_not_sent_on_to_a_redirect_or_a_proxy(ask, endpoint):
    other = Endpoint()
    endpoint.script({"status": 307, "headers": {"Location": f"{other.url}/chat/completions"}})
    try:
        assert "307" in refusal(ask(env={"HTTP_PROXY": other.url, "NO_PROXY": "", "no_proxy": ""}))
        assert other.requests == []
    finally:
        other.close()


def test_an_interrupt_does_not_wait_for_the_server(orders, endpoint):
    endpoint.script({"text": PROGRAM, "hold": threading.Event()})
    asking = subprocess.Popen([ASKDF, "ask", orders, QUESTION, *endpoint.flags], stdin=subprocess.DEVNULL)
    endpoint.wait_for_requests()
    asking.send_signal(signal.SIGINT)
    assert asking.wait(PATIENCE) != 0 and endpoint.abandoned.wait(PATIENCE)


@pytest.fixture
def llama_cpp(askdf, conda_program, tmp_path):
    """Serves SmolLM2-135M, which is too small to write a program unless a grammar holds it to one."""
    gguf, log, port = tmp_path / "model.gguf", tmp_path / "server.log", free_port()
    exported = askdf("models", "export", gguf, "--model", "HuggingFaceTB/SmolLM2-135M-Instruct")
    assert exported.returncode == 0, exported.stderr
    command = [conda_program("llama.cpp=*=cpu*", "llama-server"), "--model", gguf, "--threads", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "2048", "--parallel", "1"]
    command += ["--api-key", "example-key", "--grammar", f"root ::= {json.dumps(PROGRAM)}"]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not is_up(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            gguf.unlink()


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def is_up(port):
    try:
        DIRECT.open(f"http://127.0.0.1:{port}/health").close()
    except OSError:
        return False
    return True


def test_llama_cpp_serves_an_export_and_askdf_answers_through_it(ask, counted, llama_cpp):
    messages = [{"role": "user", "content": "What is the capital of France?"}]
    body = {"messages": messages, "max_tokens": 8, "temperature": 0, "grammar": "root ::= .*"}
    headers = {"Authorization": "Bearer example-key"}
    request = urllib.request.Request(f"{llama_cpp}/v1/chat/completions", json.dumps(body).encode(), headers)
    with DIRECT.open(request) as response:
        assert "Paris" in json.load(response)["choices"][0]["message"]["content"]

    flags = ["--endpoint", llama_cpp, "--model", "askdf"]
    assert "ASKDF_API_KEY" in refusal(ask(flags))
    assert counted(ask(flags, env={"ASKDF_API_KEY": "example-key"}))["tokens"] > 10
