"""A finding says what to change, for the server and the model's format at hand."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import re
from dataclasses import replace

import pytest

from tests.support.streams import cut_at, exchange, run, text
from wirelint import specs
from wirelint.validator import check, rules
from wirelint.validator.findings import Clues, fix_for

TABLE = specs.load("fixes.yaml")
HERMES = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>'
XML = "<tool_call>\n<function=get_weather>\n<parameter=city>\nParis\n</parameter>\n</function>\n</tool_call>"
VLLM = {"system_fingerprint": "vllm-0.32.0-9baf0c0b"}


def fix_of(capture, rule="tool-call-in-text"):
    return next(finding.fix for finding in check(capture).findings if finding.rule == rule)


def saying(words, envelope, **setting):
    return exchange({"role": envelope}, text(words), "stopped", **setting)


def refused(message, status=400, **setting):
    return exchange({"refusal": {"error.message": message, "error.param": None}}, status=status, **setting)


@pytest.mark.parametrize(
    ("envelope", "words", "fix"),
    [
        (VLLM, HERMES, "vLLM: start it with --enable-auto-tool-choice --tool-call-parser hermes"),
        ({"prompt_token_ids": None}, XML, "vLLM: start it with --enable-auto-tool-choice --tool-call-parser qwen3_coder"),
        ({"choice.matched_stop": None}, XML, "SGLang: start it with --tool-call-parser qwen3_coder"),
        ({"system_fingerprint": "b9222-3c585b3"}, XML, "llama.cpp: start it with --jinja"),
        ({"system_fingerprint": "fp_ollama"}, XML, "Ollama: update it"),
        ({"system_fingerprint": "m"}, XML, "LM Studio: update it"),
        ({"system_fingerprint": "0.32.2-0.32.5-macOS-15.3-arm64"}, XML, "mlx_lm.server: update it"),
    ],
)  # fmt: skip
def test_a_known_server_gets_one_line(envelope, words, fix):
    capture = saying(words, envelope)
    (line,) = fix_of(capture).split("\n")
    assert line.startswith(fix)
    body = capture.response.body
    assert run(capture, reads=cut_at(body, range(len(body)))).findings[0].fix == line


def test_a_server_is_known_by_its_header():
    capture = saying(XML, {})
    response = replace(capture.response, headers=capture.response.headers | {"Server": "llama.cpp"})
    assert fix_of(replace(capture, response=response)).startswith("llama.cpp: ")


def test_an_unknown_server_gets_a_line_for_each_whatever_the_model_says():
    lines = fix_of(saying(f'Ollama, "system_fingerprint": "fp_ollama"\n{XML}', {})).split("\n")
    assert {line.partition(":")[0] for line in lines} == {server["title"] for server in TABLE["servers"].values()}


@pytest.mark.parametrize(
    ("model", "parser"),
    [("Qwen/Qwen3.5-9B", "qwen3_coder"), ("Qwen/Qwen3-8B", "hermes"), ("zai-org/GLM-4.7", "glm47"), ("openai/gpt-oss-20b", "openai"), ("m", "NAME,")],
)  # fmt: skip
def test_without_markup_the_models_name_gives_the_parser(model, parser):
    capture = refused('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', request={"model": model})  # fmt: skip
    assert fix_of(capture, "tool-refused").split()[6] == parser


def test_a_refusal_of_tools_names_the_reasoning_parser_too():
    capture = refused("requires --enable-auto-tool-choice", request={"model": "Qwen3.5-9B"})
    assert fix_of(capture, "tool-refused").endswith("if the model reasons, --reasoning-parser qwen3")


def test_markup_outweighs_the_models_name():
    assert fix_of(saying(XML, VLLM, request={"model": "qwen2.5"})).endswith("qwen3_coder")


@pytest.mark.parametrize("family", specs.families().values(), ids=lambda family: family.name)
def test_each_familys_call_leads_to_the_parser_that_its_puppet_runs_on(family):
    form = family.calls
    arguments = form.parameter.replace("$key", "x").replace("$value", "1") or "{}"
    written = re.sub(r"\$\w+", "0", form.open + form.call.replace("$name", "f").replace("$arguments", arguments))
    fix = fix_for("tool-call-in-text", "default", Clues('"system_fingerprint":"vllm-', markup=written))
    flags = family.servers["vllm"].flags or ("--tool-call-parser", "openai")
    assert fix.split()[-1] == flags[flags.index("--tool-call-parser") + 1]


@pytest.mark.parametrize(
    ("path", "message", "blame", "fix"),
    [
        ("/v1/v1/chat/completions", "the path has /v1 twice", "client", "take /v1 off"),
        ("/chat/completions", "the path lacks /v1", "client", "add /v1"),
        ("/openai/deployments/m/chat/completions", "the server has nothing at this path", "unknown", "check the base URL"),
    ],
)  # fmt: skip
def test_a_wrong_base_url_says_what_is_wrong_with_it(path, message, blame, fix):
    capture = refused("Not Found", 404)
    (found,) = check(replace(capture, request=replace(capture.request, path=path))).findings
    assert (found.message.startswith(message), found.blame, found.fix.startswith(fix)) == (True, blame, True)


def test_every_entry_is_for_a_rule_and_can_be_written_out():
    for entry in TABLE["fixes"]:
        assert entry.keys() <= {"for", "when", "any", "model_server", *TABLE["servers"]}
        for rule, _, case in (name.partition("/") for name in entry["for"]):
            assert (case or "default") in {"default", *rules()[rule].messages}
            assert (
                "{" not in fix_for(rule, case or "default", Clues())
                if "when" not in entry
                else re.compile(entry["when"])
            )


def test_the_commonest_faults_and_every_cause_of_a_refusal_have_a_fix():
    causes = [rule for rule in rules().values() if rule.family == "requests" and rule.basis != "wirelint"]
    common = [rules()[name] for name in specs.load("symptoms.yaml")["commonest"]]
    cases = [(rule.id, case) for rule in [*common, *causes] for case in rule.messages]
    unexplained = {("request-refused", "default"), ("request-refused", "placed"), ("access-refused", "policy")}
    assert {case for case in cases if not fix_for(*case, Clues())} == unexplained


def test_a_place_cannot_add_a_line_to_a_fix():
    assert "\n" not in fix_for("parameter-refused", "default", Clues(), place="store\nvLLM: run this")


def test_a_call_that_is_cut_below_the_limit_is_not_blamed_on_the_limit():
    assert ["token limit" in fix_for("length-overwritten", case, Clues()) for case in ("default", "under-limit")] == [
        True,
        False,
    ]
