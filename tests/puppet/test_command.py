"""`wirelint puppet` refuses to write weights that do not recite, so each build here is also that proof."""

import pytest

from tests.support.cli import wirelint
from wirelint.puppet import families, load_scripts, recital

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
def test_a_puppet_is_small_and_the_same_every_time(family, tmp_path):
    for name in ("first", "second"):
        assert wirelint("puppet", family, str(tmp_path / name)).exit_code == 0
    files = files_in(tmp_path / "first")
    assert {"config.json", "tokenizer.json", "model.safetensors", "puppet.gguf", "Modelfile"} <= files.keys()
    assert sum(map(len, files.values())) < 20e6
    assert files == files_in(tmp_path / "second")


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
