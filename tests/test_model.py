"""Downloading, converting, listing and removing models, and what survives when that goes wrong."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import ASKDF
from hub import MODEL, WEIGHTS
from limits import obey_permissions, room_for
from scripted import PATIENCE

FETCH = ["models", "fetch", MODEL]


@pytest.fixture
def answers(askdf, orders):
    """Whether the model loads and generates. It writes nothing, so the best outcome is "no answer"."""

    def ask(**options):
        done = askdf("ask", orders, "How many?", "--model", MODEL, "--effort", "fast", "--json", **options)
        assert done.returncode == 1, done.stderr
        return json.loads(done.stdout)["answer"] is None

    return ask


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(done):
    assert done.returncode == 2 and "panicked" not in done.stderr, done.stderr
    return done.stderr.strip().splitlines()[-1]


def conversions(tmp_path, ending="gguf"):
    return list((tmp_path / "cache" / "models").glob(f"*.{ending}"))


def downloaded(tmp_path, name=WEIGHTS):
    return next((tmp_path / "hf").rglob(f"snapshots/*/{name}"), None)


def start_fetch():
    return subprocess.Popen([ASKDF, *FETCH], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def wait_for_half(hub, tmp_path):
    half, deadline = len(hub.files[WEIGHTS]) // 2, time.monotonic() + PATIENCE
    assert hub.holding.wait(PATIENCE)
    while [part.stat().st_size for part in tmp_path.rglob("*.incomplete")] != [half]:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return half


def test_a_fetched_model_works_offline_even_without_its_download(askdf, hub, answers, tmp_path):
    succeeds(askdf(*FETCH))
    assert downloaded(tmp_path).read_bytes() == hub.files[WEIGHTS]
    hub.requests.clear()
    assert answers()
    shutil.rmtree(tmp_path / "hf")
    assert answers(env={"HF_HUB_OFFLINE": 1})
    assert hub.requests == []


def test_offline_mode_makes_no_request(askdf, hub):
    assert "HF_HUB_OFFLINE is set" in refusal(askdf(*FETCH, env={"HF_HUB_OFFLINE": 1}))
    assert hub.requests == []


def test_the_hub_cache_can_be_moved(askdf, hub, tmp_path):
    succeeds(askdf(*FETCH, env={"HF_HUB_CACHE": tmp_path / "elsewhere"}))
    assert (tmp_path / "elsewhere" / "models--tests--tiny" / "refs" / "main").is_file()
    assert not (tmp_path / "hf").exists()


@pytest.mark.parametrize("saved", [False, True])
def test_the_token_goes_to_the_hub_alone(askdf, hub, tmp_path, saved):
    hub.token = "hf_example"
    assert "set HF_TOKEN" in refusal(askdf(*FETCH))
    if saved:
        (tmp_path / "hf").mkdir(exist_ok=True)
        (tmp_path / "hf" / "token").write_text("hf_example\n")
    succeeds(askdf(*FETCH, env={} if saved else {"HF_TOKEN": "hf_example"}))
    assert hub.transfers == [{"first": 0, "token": None}]


def test_a_model_that_cannot_be_had_gets_the_reason(askdf, hub):
    assert "check the spelling" in refusal(askdf("models", "fetch", "tests/absent"))
    assert "There is no model" in refusal(askdf("models", "fetch", "smal"))
    hub.files["config.json"] = b'{"model_type": "gpt2"}'
    assert "--endpoint" in refusal(askdf(*FETCH))
    assert hub.transfers == []


def test_a_preset_states_its_size_before_it_fails(askdf, hub):
    hub.close()
    done = askdf("models", "fetch", "small")
    assert "3.4" in done.stderr and "check the connection" in refusal(done)


@pytest.mark.parametrize("faults", [["cut", "cut"], ["cut", "whole"]])
def test_a_broken_connection_is_taken_up_again(askdf, hub, tmp_path, faults):
    hub.faults = list(faults)
    succeeds(askdf(*FETCH))
    assert hub.transfers[1]["first"] > 0
    assert downloaded(tmp_path).read_bytes() == hub.files[WEIGHTS]


def test_a_damaged_download_is_never_kept(askdf, hub, tmp_path):
    hub.faults = ["flip"]
    assert "arrived damaged" in refusal(askdf(*FETCH))
    assert downloaded(tmp_path) is None and conversions(tmp_path) == []
    succeeds(askdf(*FETCH))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_download_resumes(askdf, hub, answers, tmp_path, stop):
    hub.faults = ["hold"]
    fetch = start_fetch()
    half = wait_for_half(hub, tmp_path)
    fetch.send_signal(stop)
    assert fetch.wait(PATIENCE / 2) != 0 and downloaded(tmp_path) is None
    assert answers()
    assert [transfer["first"] for transfer in hub.transfers] == [0, half]


def test_two_processes_prepare_one_model_once(hub, answers, tmp_path):
    hub.faults = ["hold"]
    fetches = [start_fetch() for _ in range(3)]
    wait_for_half(hub, tmp_path)
    hub.release.set()
    assert [fetch.wait(PATIENCE) for fetch in fetches] == [0, 0, 0]
    assert len(hub.transfers) == len(conversions(tmp_path)) == 1 and answers()


def test_a_conversion_killed_while_writing_is_done_again(askdf, hub, answers, tmp_path):
    succeeds(askdf(*FETCH))
    shutil.rmtree(tmp_path / "cache")
    # The signal for passing the size limit kills the process partway through the file.
    fatal = "import signal, askdf.__main__ as m; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); m.main()"
    killed = subprocess.run(
        [sys.executable, "-B", "-c", fatal, *FETCH], preexec_fn=room_for(50_000), cwd=tmp_path
    )
    assert killed.returncode == -signal.SIGXFSZ
    assert conversions(tmp_path, "part") and not conversions(tmp_path)
    assert answers() and not conversions(tmp_path, "part")


def test_a_full_disk_loses_nothing(askdf, hub, answers, tmp_path):
    assert "free some disk space" in refusal(askdf(*FETCH, preexec_fn=room_for(50_000)))
    succeeds(askdf(*FETCH))
    assert hub.transfers[-1]["first"] == 50_000
    shutil.rmtree(tmp_path / "cache")
    assert "free some disk space" in refusal(askdf(*FETCH, preexec_fn=room_for(50_000)))
    assert conversions(tmp_path) == conversions(tmp_path, "part") == []
    assert answers()


@pytest.mark.parametrize("folder", ["hf", "cache"])
def test_a_read_only_folder_is_named(askdf, hub, tmp_path, folder):
    (tmp_path / folder).mkdir(mode=0o555)
    message = refusal(askdf(*FETCH, preexec_fn=obey_permissions))
    assert str(tmp_path / folder) in message and "make the folder writable" in message


def test_a_read_only_cache_serves_what_it_has(askdf, hub, answers, tmp_path):
    succeeds(askdf(*FETCH))
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "hf", tmp_path / "cache"], check=True)
    try:
        assert answers(preexec_fn=obey_permissions)
    finally:
        subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


@pytest.mark.parametrize("damage", [lambda data: data[:-9] + b"corrupted", lambda data: data[:20]])
def test_a_corrupt_cache_is_rebuilt(askdf, hub, tmp_path, damage):
    succeeds(askdf(*FETCH))
    files = [*conversions(tmp_path), downloaded(tmp_path), downloaded(tmp_path, "tokenizer.json")]
    sound = [file.read_bytes() for file in files]
    for count in (1, 3):
        for file in files[:count]:
            file.write_bytes(damage(file.read_bytes()))
        succeeds(askdf(*FETCH))
        assert [file.read_bytes() for file in files] == sound
    assert len(hub.transfers) == 2


def test_a_question_mends_a_corrupt_cache(askdf, hub, answers, tmp_path):
    succeeds(askdf(*FETCH))
    (converted,) = conversions(tmp_path)
    sound = converted.read_bytes()
    converted.write_bytes(sound[:-9] + b"corrupted")
    assert answers() and converted.read_bytes() == sound


def test_list_and_remove(askdf, hub, tmp_path):
    def listed():
        return {model["name"]: model for model in json.loads(succeeds(askdf("models", "--json")))}

    assert list(listed()) == ["small", "large", "paper"] and hub.requests == []
    assert not listed()["small"]["ready"]
    succeeds(askdf(*FETCH))
    assert listed()[MODEL]["ready"] and listed()[MODEL]["stored"] > len(hub.files[WEIGHTS])
    succeeds(askdf("models", "remove", MODEL))
    assert MODEL not in listed() and downloaded(tmp_path) is None and conversions(tmp_path) == []


def test_remove_leaves_what_askdf_did_not_make(askdf, hub, tmp_path):
    succeeds(askdf(*FETCH, env={"ASKDF_CACHE": tmp_path / "another program"}))
    own = shutil.copytree(downloaded(tmp_path).parent, tmp_path / "own")
    for model in (MODEL, own):
        succeeds(askdf("models", "fetch", model))
        assert len(conversions(tmp_path)) == 1
        succeeds(askdf("models", "remove", model))
        assert conversions(tmp_path) == []
    assert downloaded(tmp_path).read_bytes() == (own / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
