"""`wirelint puppet` refuses to write weights that do not recite, so each build here is also that proof."""

import subprocess

import pytest

from tests.support.cli import COMMAND, wirelint
from wirelint.puppet import load_scripts, recital
from wirelint.specs import families

RAW = """
scripts:
  half-marker:
    family: qwen3
    tokens: [<think>, Hm, </think>, Done, <tool]
    expect: {reasoning: Hm, text: Done<tool}
"""


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("family", families())
def test_a_puppet_is_whole_and_small(family, tmp_path):
    assert wirelint("puppet", family, tmp_path).exit_code == 0
    files = files_in(tmp_path)
    assert {"config.json", "tokenizer.json", "model.safetensors", "puppet.gguf", "Modelfile"} <= files.keys()
    assert sum(map(len, files.values())) < 20e6


def test_a_puppet_is_the_same_in_another_process(tmp_path):
    """The order of a set differs only from one process to the next."""
    assert wirelint("puppet", "gemma4", tmp_path / "here").exit_code == 0
    subprocess.run([*COMMAND, "puppet", "gemma4", tmp_path / "there"], check=True, capture_output=True)
    assert files_in(tmp_path / "here") == files_in(tmp_path / "there")


def test_a_script_of_raw_tokens_is_recited_as_written(tmp_path):
    (file := tmp_path / "scripts.yaml").write_text(RAW)
    assert wirelint("puppet", "qwen3", str(tmp_path / "puppet"), "--scripts", str(file)).exit_code == 0
    script = load_scripts(file)["half-marker"]
    said = recital(families()["qwen3"], script)
    assert (len(said.steps), said.reply.reasoning, said.reply.text) == (5, "Hm", "Done<tool")
    assert recital(families()["llama"], script) is None


@pytest.mark.parametrize(("text", "cause"), [("scripts: {a: {tokens: [x]}}", "expect"), ("scripts: [", "line")])
def test_a_bad_script_file_is_refused_with_its_cause(text, cause, tmp_path):
    (file := tmp_path / "scripts.yaml").write_text(text)
    result = wirelint("puppet", "qwen3", str(tmp_path / "puppet"), "--scripts", str(file))
    assert (result.exit_code, cause in result.output, (tmp_path / "puppet").exists()) == (2, True, False)
