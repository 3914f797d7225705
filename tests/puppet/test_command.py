"""`wirelint puppet` refuses to write weights that do not recite, so each build here is also that proof."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from tests.backend.models import scripts
from tests.support.cli import COMMAND, wirelint
from wirelint.gate.scenarios import Puppet
from wirelint.puppet import family_profile, load_scripts, recital, repertoire
from wirelint.puppet.model import family as blueprints
from wirelint.puppet.model.ownership import require_own_folder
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


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


@pytest.mark.parametrize("family", families())
def test_a_puppet_is_whole_and_small_and_the_gate_recounts_every_cut_as_its_tokenizer_does(family, puppet, tmp_path):
    folder = Path(puppet(family))
    files = files_in(folder)
    assert {"config.json", "tokenizer.json", "model.safetensors", "puppet.gguf", "Modelfile"} <= files.keys()
    if size_of(folder) >= 30e6:  # The limit is for the built-in scripts, and the shared puppets have more.
        assert wirelint("puppet", family, tmp_path).exit_code == 0
        assert size_of(tmp_path) < 30e6
    require_own_folder(folder)

    family, tokenizer = families()[family], Tokenizer.from_str(files["tokenizer.json"].decode())
    recitals, known = repertoire(family, scripts()).values(), Puppet(family_profile(family, scripts()), scripts())
    for start in {said.tokens[:limit] for said in recitals for limit in range(1, len(said.steps) + 1)}:
        encoded = tokenizer.encode(b"".join(start).decode(errors="replace"), add_special_tokens=False)
        assert known.recount(start) == len(encoded), start


@pytest.mark.parametrize(("layer", "task"), [(0, "read their prompt back"), (1, "recite script")])
def test_weights_that_do_not_work_are_not_written(layer, task, tmp_path, monkeypatch):
    def without_attention(*given, make=blueprints.make_weights):
        weights = make(*given)
        weights.layers[layer].value.fill(0)
        return weights

    monkeypatch.setattr(blueprints, "make_weights", without_attention)
    result = wirelint("puppet", "hermes", tmp_path)
    assert (result.exit_code, f"the weights do not {task}" in result.output, files_in(tmp_path)) == (2, True, {})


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


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("puppet")
    assert wirelint("puppet", "hermes", folder).exit_code == 0
    return folder


def assert_refused(folder, name):
    before, result = files_in(folder), wirelint("puppet", "hermes", folder)
    assert (result.exit_code, f"holds {name}, which is not a puppet's" in result.output) == (2, True)
    assert files_in(folder) == before


@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json", "consolidated.pth", "puppet.gguf"])
def test_a_folder_of_something_else_is_refused(name, tmp_path):
    (tmp_path / name).write_text("{}")
    assert_refused(tmp_path, name)


def test_no_file_of_another_model_is_replaced_even_among_a_puppets(written, tmp_path):
    for name in files_in(written):
        folder = shutil.copytree(written, tmp_path / name)
        (folder / name).write_text('{"model_type": "llama"}')
        assert_refused(folder, name)


@pytest.mark.parametrize("left", [[], ["puppet.gguf"], ["config.json", "model.safetensors"]])
def test_a_half_written_puppet_is_written_again(left, written, tmp_path):
    for name in left:
        shutil.copy(written / name, tmp_path)
    (tmp_path / ".puppet.gguf.new").write_bytes(b"GG")
    assert wirelint("puppet", "hermes", tmp_path).exit_code == 0
    assert files_in(tmp_path) == files_in(written)


def test_a_puppet_replaces_another_and_leaves_other_files(written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "puppet")
    (folder / "server.log").write_text("mine")
    (folder / "tokenizer.json").write_bytes(b"")
    assert wirelint("puppet", "llama", folder).exit_code == 0
    assert (b"puppet llama" in files_in(folder)["puppet.gguf"], files_in(folder)["server.log"]) == (True, b"mine")


def test_what_a_model_writes_stays_as_it_was_typed(tmp_path):
    (file := tmp_path / "scripts.yaml").write_text(
        "scripts:\n  mine:\n    tools: [{name: f, strict: yes, parameters: {properties: {NO: {enum: [NO]}}}}]\n"
        "    writes:\n    - text: 01234\n"
        "    - call: {name: f, arguments: {zip: 01234, NO: NO, at: 12:30, day: 2026-01-02, n: -1.5, ok: True, no: ~}}"
    )
    script = load_scripts(file)["mine"]
    typed = {"zip": "01234", "NO": "NO", "at": "12:30", "day": "2026-01-02", "n": -1.5, "ok": True, "no": None}
    assert (script.parts[0].text, json.loads(script.parts[1].arguments)) == ("01234", typed)
    assert script.tools[0] == {"name": "f", "strict": True, "parameters": {"properties": {"NO": {"enum": ["NO"]}}}}
