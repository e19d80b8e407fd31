"""Where settings come from, and that their page matches their declaration."""

import json

import pytest
from conftest import ROOT


def values(done):
    return {setting["name"]: setting["value"] for setting in json.loads(done.stdout)}


def test_a_flag_beats_the_environment_which_beats_the_file(askdf, isolated_user):
    (isolated_user / "config.toml").write_text('effort = "fast"\ntimeout = 5\nidle = 7\nreview = true\n')
    env = {"ASKDF_TIMEOUT": "6", "ASKDF_IDLE": "8", "ASKDF_EFFORT": ""}
    found = values(askdf("settings", "--json", "--idle", "9", "--review=false", env=env))
    assert [found[name] for name in ("effort", "timeout", "idle", "review", "model")] == [
        "fast",
        6,
        9,
        False,
        None,
    ]


def test_no_file_in_the_working_folder_is_read(askdf, tmp_path):
    for name in ("config.toml", "askdf.toml", ".askdf.toml"):
        (tmp_path / name).write_text('effort = "fast"\n')
    env = {"ASKDF_CONFIG": "", "XDG_CONFIG_HOME": tmp_path / "none", "HOME": tmp_path / "none"}
    assert values(askdf("settings", "--json", cwd=tmp_path, env=env))["effort"] == "normal"


@pytest.mark.parametrize(
    ("file", "env", "words"),
    [
        ('efort = "fast"', {}, ["efort", "config.toml", "effort"]),
        ("timeout = 0", {}, ["timeout", "config.toml", "above zero"]),
        ("\neffort = fast", {}, ["line 2", "config.toml"]),
        ("", {"ASKDF_EFFORT": "huge"}, ["ASKDF_EFFORT", "thorough"]),
    ],
)
def test_a_bad_setting_is_named_with_its_place(askdf, isolated_user, file, env, words):
    (isolated_user / "config.toml").write_text(file)
    done = askdf("settings", env=env)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert [word for word in words if word not in done.stderr] == []


def test_the_page_lists_every_setting_as_declared(askdf):
    def row(setting):
        takes = setting["takes"]
        choices = {"text": "text", "number": "a number", "switch": "`true`, `false`"}
        takes = choices[takes] if isinstance(takes, str) else ", ".join(f"`{one}`" for one in takes["choice"])
        default = "" if setting["default"] is None else f"`{json.dumps(setting['default']).strip(chr(34))}`"
        return f"| `{setting['name']}` | {takes} | {default} | {setting['help']} |\n"

    table = "".join(map(row, json.loads(askdf("settings", "--json").stdout)))
    assert f"|---|\n{table}\n" in (ROOT / "docs/settings.md").read_text(), f"The table should be:\n{table}"
