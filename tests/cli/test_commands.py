import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from earwitness import UsageError
from earwitness.cli.main import app

REFUSING = """
import earwitness.features.presence

def refuse(bands):
    raise earwitness.AudioError("long.wav", "is refused midway")

earwitness.features.presence.log_bands = refuse
import earwitness.__main__
"""


def commands(group, words=()):
    for name, command in group.commands.items():
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else [((*words, name), command)]


def test_every_option_of_one_value_is_refused_when_given_twice():
    cases = [
        (words, option.opts[0])
        for words, command in commands(typer.main.get_command(app))
        for option in command.params
        if option.param_type_name == "option" and not (option.multiple or option.is_flag)
    ]
    assert (("compare",), "--engine") in cases and (("device", "scan"), "--out") in cases
    for words, name in cases:
        error = CliRunner().invoke(app, [*words, name, "1", f"{name}=2"]).exception
        assert isinstance(error, UsageError) and f"{name} takes one value" in str(error), (words, name)


def test_an_option_given_twice_is_wrong_usage(run):
    done = run("compare", "--known", "a", "--questioned", "b", "--engine", "c", "--engine", "d", status=2)
    assert done.stderr == "error: --engine takes one value, and was given 2 times\n"


def test_control_characters_in_names_never_reach_the_terminal(run, examples, tmp_path):
    odd = shutil.copy(examples / "call.opus", tmp_path / "a\x1b[2J\nforged\r\x9b.opus")
    (tmp_path / "b\x1b\nforged.wav").touch()
    for status, *words in (
        (3, "inspect", tmp_path),
        (3, "device", "scan", tmp_path),
        (3, "search", examples / "interview.m4a", "--in", tmp_path),
        (0, "compare", "--known", examples / "interview.m4a", "--questioned", odd),
    ):
        done = run(*words, status=status)
        lines = (done.stdout + done.stderr).split("\n")
        assert all(line.isprintable() and not line.startswith("forged") for line in lines)
        assert "a\\x1b[2J\\nforged\\r\\x9b.opus" in done.stdout


@pytest.mark.parametrize("command", ["inspect", "enhance", "compare", "scan"])
def test_a_refusal_while_the_resampler_is_open_prints_one_line(speech, wav, tmp_path, command):
    path = wav("long.wav", np.resize(speech["call"], 400 * 8_000), 8_000)
    words = {
        "inspect": ("inspect", path),
        "enhance": ("enhance", path, tmp_path / "out.wav"),
        "compare": ("compare", "--known", path, "--questioned", path),
        "scan": ("device", "scan", path),
    }
    line = [sys.executable, "-c", REFUSING, *words[command]]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (1, "error: long.wav: is refused midway\n")


def test_help_groups_its_options_and_shows_no_python_types():
    for words, _ in commands(typer.main.get_command(app)):
        usage, *rest = CliRunner().invoke(app, [*words, "--help"]).output.splitlines()
        assert not re.search(r"[{}]|\.{4}", usage), words
        assert not re.search(r"<(list|str|int|float|path)\b|<=|>=", " ".join(rest)), words
    assert "What to use of the known recording:" in CliRunner().invoke(app, ["compare", "--help"]).output
