"""`wirelint puppet --like`. It refuses weights that cannot take dictation or read back, so each build is that proof."""

import json
import re
import shutil

import pytest

from tests.support.cli import wirelint
from wirelint.puppet import load_scripts, recital
from wirelint.puppet.like import make_likeness, read_likeness, read_source
from wirelint.specs import families, read_text

from .models import bpe_model, sentencepiece_model

SCRIPTS = load_scripts()
PLAIN = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
PLAIN += "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"


def text_of(said):
    return said and b"".join(said.with_end).decode()


def like(model, folder, *more):
    return wirelint("puppet", "--like", model, *more, folder)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("like")
    result = like(bpe_model(folder / "model"), folder / "puppet")
    assert result.exit_code == 0, result.output
    return folder / "puppet"


@pytest.mark.parametrize("name", families())
def test_a_format_is_learnt_from_its_template_alone(name, tmp_path):
    family = families()[name]
    likeness = make_likeness(read_source(str(bpe_model(tmp_path, name))), None)
    for script in ("text", "call", "call-list-of-objects", "call-after-reasoning", "reasoning"):
        learnt = likeness.recite(SCRIPTS[script], likeness.template.prompt_end())
        assert text_of(learnt) == text_of(recital(family, SCRIPTS[script])), script
    assert likeness.nearest_family.calls == family.calls


def test_the_puppet_has_the_models_tokenizer_and_template(written):
    model = written.with_name("model")
    own, its = (json.loads((folder / "tokenizer.json").read_text()) for folder in (written, model))
    assert own == its
    assert read_likeness(written).template.sources == {"default": (model / "chat_template.jinja").read_text()}
    assert {"model.safetensors", "puppet.gguf", "Modelfile"} <= {file.name for file in written.iterdir()}


@pytest.mark.parametrize("build", [bpe_model, sentencepiece_model])
def test_a_gguf_file_gives_the_tokenizer_that_its_folder_does(build, tmp_path):
    assert like(build(tmp_path / "model"), tmp_path / "first").exit_code == 0
    assert like(tmp_path / "first/puppet.gguf", tmp_path / "second").exit_code == 0
    first, second = (read_likeness(tmp_path / name) for name in ("first", "second"))
    prompt = first.template.render([{"role": "user", "content": "Puppets say 東 and  12345,\n\nso?"}])
    assert first.tokenizer.encode(prompt) == second.tokenizer.encode(prompt)
    assert first.recite(SCRIPTS["call"]).tokens == second.recite(SCRIPTS["call"]).tokens


def test_what_cannot_be_learnt_or_kept_is_said_and_a_family_fills_the_gap(tmp_path):
    model = bpe_model(tmp_path / "model", template=PLAIN, auto_map={"AutoTokenizer": ["own.Tokenizer", None]})
    (model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (model / "config.json").write_text('{"model_type": "gemma4"}')
    output = like(model, tmp_path / "puppet").output
    for said in ("Not learnt: calls: the template writes none", "Not kept: its architecture, gemma4", "own code"):
        assert said in output
    assert read_likeness(tmp_path / "puppet").recite(SCRIPTS["call"]) is None
    assert like(model, tmp_path / "puppet", "hermes").exit_code == 0
    said = read_likeness(tmp_path / "puppet").recite(SCRIPTS["call"])
    assert text_of(said) == text_of(recital(families()["hermes"], SCRIPTS["call"]))
    assert not (tmp_path / "ran").exists()
    assert "auto_map" not in (tmp_path / "puppet/tokenizer_config.json").read_text()


def test_ollama_gets_the_renderer_of_the_models_format(tmp_path):
    assert like(bpe_model(tmp_path / "model", "gemma4"), tmp_path / "puppet").exit_code == 0
    assert "RENDERER gemma4\nPARSER gemma4\n" in (tmp_path / "puppet/Modelfile").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_saved_give_the_same_puppet(encoding, written, tmp_path):
    model = shutil.copytree(written.with_name("model"), tmp_path / "model")
    for file in model.iterdir():
        file.write_text(file.read_text(), encoding, newline="\r\n")
    assert like(model, tmp_path / "puppet").exit_code == 0
    assert (tmp_path / "puppet/puppet.gguf").read_bytes() == (written / "puppet.gguf").read_bytes()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("chat_template.jinja", b"{{ ''.__class__.__mro__[1].__subclasses__() }}", "unsafe"),
        ("chat_template.jinja", b"{% include '/etc/hostname' %}", "no loader"),
        ("chat_template.jinja", b"{{ 'x' * 10**10 }}", "the chat template"),
        ("chat_template.jinja", b"{% if %}", "the chat template fails"),
        ("chat_template.jinja", b"{{ raise_exception('\x1b[2Jno') }}", "\\x1b[2Jno"),
        ("chat_template.jinja", b"Hello", "user's message"),
        ("chat_template.jinja", b"caf\xe9 au lait", "chat_template.jinja is not UTF-8"),
        ("chat_template.jinja", None, "has no chat template; name a family"),
        ("tokenizer.json", None, "has no tokenizer.json or tokenizer.model"),
        ("tokenizer.json", b"version https://git-lfs", "tokenizer.json is not JSON"),
        ("tokenizer.json", b'{"model": {"type": "WordPiece"}}', "neither BPE nor SentencePiece"),
        ("tokenizer.json", b'{"model": 3}', "malformed"),
        ("config.json", b"[]", "config.json does not hold a JSON object"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(file, content, cause, written, tmp_path):
    model = shutil.copytree(written.with_name("model"), tmp_path / "model")
    (model / file).unlink() if content is None else (model / file).write_bytes(content)
    result = like(model, tmp_path / "puppet")
    assert (result.exit_code, cause in result.stderr, (tmp_path / "puppet").exists()) == (2, True, False), result.output


@pytest.mark.parametrize(("size", "cause"), [(3, "is not a GGUF file"), (20, "cut short"), (3000, "cut short")])
def test_a_cut_gguf_file_is_refused(size, cause, written, tmp_path):
    (tmp_path / "model.gguf").write_bytes((written / "puppet.gguf").read_bytes()[:size])
    result = like(tmp_path / "model.gguf", tmp_path / "puppet")
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_models_own_folder_is_never_written_over(written):
    model = written.with_name("model")
    before = {file: file.read_bytes() for file in model.iterdir()}
    result = like(model, model)
    assert (result.exit_code, "which is not a puppet's" in result.stderr) == (2, True)
    assert {file: file.read_bytes() for file in model.iterdir()} == before


def test_either_kind_of_puppet_replaces_the_other(written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "puppet")
    assert wirelint("puppet", "hermes", folder).exit_code == 0
    assert wirelint("puppet", "hermes", tmp_path / "fresh").exit_code == 0
    assert sorted(file.name for file in folder.iterdir()) == sorted(one.name for one in (tmp_path / "fresh").iterdir())
    assert like(written.with_name("model"), folder).exit_code == 0
    assert (folder / "puppet.gguf").read_bytes() == (written / "puppet.gguf").read_bytes()


def test_no_word_of_the_gates_own_requests_is_an_order(tmp_path):
    said = " ".join(re.findall(r"\b[A-Z][a-z]{2,}", read_text("hearing.yaml")))
    grid = make_likeness(read_source(str(bpe_model(tmp_path, also=said))), None).grid
    assert b" Cedar" in grid.ids
    assert {grid.text_of(order).strip() for order in grid.orders}.isdisjoint(said.split())


def test_no_text_is_demanded_where_reasoning_has_only_a_closing_marker(tmp_path):
    thought = "{{ m.reasoning_content + '</think>' if m.reasoning_content }}"
    model = bpe_model(tmp_path, template=PLAIN.replace("{{ m.content }}", thought + "{{ m.content }}"))
    likeness = make_likeness(read_source(str(model)), None)
    assert (likeness.recite(SCRIPTS["text"]), "has no opening marker" in likeness.gaps[0]) == (None, True)
