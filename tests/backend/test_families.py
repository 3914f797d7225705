"""Every family's template, grammar and parser, on its puppet's tokenizer. No network runs here."""

import json
import random
import shutil
from functools import cache
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from wirelint.backend.generation import load_model, plan_conversation
from wirelint.backend.generation.model.families import known_families
from wirelint.backend.generation.parsing import Reply
from wirelint.gate.generation import search
from wirelint.gate.scripts import compare_recital
from wirelint.puppet import family_profile, read_script, recital
from wirelint.specs import families
from wirelint.validator.protocol import Choice, Part

from .harness import HELLO, Outcome, chat_request
from .models import WEATHER, scripts

every_family = pytest.mark.parametrize("family", [family.name for family in known_families()])


@pytest.fixture(scope="module")
def model_of(puppet):
    return cache(lambda family: load_model(Path(puppet(family)), family))


def plan(model, **fields):
    request = chat_request(**fields)
    return plan_conversation(model, request.conversation(), request.options())[0]


def read(model, job, tokens, limit=10**6) -> Outcome:
    reply, outcome = Reply(model.vocabulary, job.syntax, limit), Outcome()
    for token in tokens:
        if not reply.finished:
            outcome.take(reply.add(token))
    return outcome


def read_text(model, job, text: str) -> Outcome:
    """What the client gets if the model writes this and ends. The grammar must allow it."""
    tokens = [*model.encode(text), min(model.vocabulary.end_tokens)]
    assert job.matcher.deep_copy().consume_tokens(tokens)
    return read(model, job, tokens)


def function(name, parameters=None, **more) -> dict:
    return {"type": "function", "function": {"name": name, "parameters": parameters, **more}}


def closed(**properties) -> dict:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def allowed_tokens(model, matcher) -> np.ndarray:
    bits = np.frombuffer(matcher.compute_bitmask(), np.uint8)
    return np.unpackbits(bits, count=len(model.vocabulary.pieces), bitorder="little")


@every_family
def test_the_family_is_found_from_the_model(model_of, family):
    assert model_of(family).markup.family == family


@every_family
def test_the_grammar_allows_each_script_and_the_parser_reads_it_at_every_cut(model_of, family):
    model = model_of(family)
    ids = {piece: token for token, piece in enumerate(model.vocabulary.pieces)}
    for script in scripts().values():
        if not (said := recital(families()[family], script)):
            continue
        wanted = {"type": "json_schema", "json_schema": {"name": "x", "schema": script.response_format}}
        job = plan(
            model,
            tools=[{"type": "function", "function": tool} for tool in script.tools],
            tool_choice=script.tool_choice,
            response_format=script.response_format and wanted,
        )
        tokens = [ids[piece] for piece in (*said.tokens, said.end.encode())]
        if script.name.startswith("slip-") and job.matcher and job.matcher.validate_tokens(tokens) < len(tokens):
            continue  # The grammar does not let the model stray so.
        for token in tokens if job.matcher else ():
            assert allowed_tokens(model, job.matcher)[token], (script.name, model.vocabulary.piece(token))
            job.matcher.consume_token(token)
        for limit in range(1, len(tokens) + 1) if script.is_cut else [len(tokens) + 1]:
            got = read(model, job, tokens, limit)
            calls = tuple(Part.call("", *call) for call in got.calls)
            choice = Choice.of(text=got.content, reasoning=got.reasoning, calls=calls, finish=got.finish)
            found = {one.rule for one in compare_recital(said, limit, choice)}
            assert found <= ({"reading-differs"} if script.slip else set()), (script.name, limit)


@every_family
def test_the_parser_reads_generated_scripts(model_of, family):
    model, profile = model_of(family), family_profile(families()[family], scripts())

    def judge(sample):
        script = read_script(sample.name, sample.entry)
        said = profile.recite(script)
        job = plan(model, tools=[{"type": "function", "function": tool} for tool in script.tools])
        got = read(model, job, [profile.grid.ids[token] for token in said.with_end])
        calls = tuple(Part.call("", *call) for call in got.calls)
        choice = Choice.of(text=got.content, reasoning=got.reasoning, calls=calls, finish=got.finish)
        return frozenset((one.rule, one.part) for one in compare_recital(said, 10**6, choice))

    found = search(30, family, lambda sample: bool(profile.recite(read_script(sample.name, sample.entry))), judge)
    assert (found.judged, found.smallest) == (30, [])


STRING = {"type": "string"}
PLAIN = closed(
    kind={"enum": ["a", "ab", "1"]},
    note={"type": ["string", "null"]},
    size={"type": "integer", "minimum": 1, "maximum": 3},
    flags={"type": "array", "items": {"$ref": "#/$defs/flag"}},
    inner=closed(on={"anyOf": [{"const": "x"}, {"type": "null"}]}),
) | {"$defs": {"flag": {"type": "boolean"}}, "required": ["kind", "size"]}
PATTERNED = closed(code={"type": "string", "pattern": "^[ab]{2}$"})
DOCUMENT = {"type": "json_schema", "json_schema": {"name": "x", "schema": PATTERNED, "strict": True}}
CALLS_EACH = 4
WALKS = {
    "auto": {"tools": [function("get"), function("get_all", closed(a=STRING))]},
    "one-call": {"tools": [function("get")], "parallel_tool_calls": False},
    "strict": {"tools": [function("get", PLAIN, strict=True)], "tool_choice": "required"},
    "beyond-the-notation": {"tools": [function("get", PATTERNED, strict=True)]},
    "call-or-json": {"tools": [function("get")], "response_format": DOCUMENT},
}


def random_walk(model, job, shuffler) -> list[int]:
    """Tokens that the grammar allows. The walk is drawn to whole markers, and to what ends a string or a value."""
    markup, form = model.markup, model.markup.calls
    lures = [*markup.call_openers(["get"]), "<tool_call>", markup.think_start, markup.think_end, *markup.preamble]
    lures += [form.quote, form.closer, *form.parameter_parts, *form.call_parts, *'"}]>:,', *sorted(markup.tokens)]
    lures += [] if form.opener else [form.write("get", "")[:-1]] * 20
    runs = [model.encode(lure) for lure in lures if lure] + [[end] for end in model.vocabulary.end_tokens]
    matcher, tokens = job.matcher.deep_copy(), []
    while len(tokens) < 200 and not model.vocabulary.end_tokens.intersection(tokens[-1:]):
        fitting = [run for run in runs if matcher.validate_tokens(run) == len(run)]
        if not fitting or shuffler.random() < 0.3:
            fitting = [[int(token)] for token in np.flatnonzero(allowed_tokens(model, matcher))]
        tokens += (run := shuffler.choice(fitting))
        assert all(map(matcher.consume_token, run)), matcher.get_error()
    return tokens


@every_family
def test_the_parser_reads_whatever_the_grammar_allows(model_of, family):
    model, shuffler = model_of(family), random.Random(0)
    for name, fields in WALKS.items():
        job, called = plan(model, **fields), 0
        tools = {tool["function"]["name"]: tool["function"] for tool in fields["tools"]}
        for _ in range(20 * CALLS_EACH):
            if called >= CALLS_EACH:
                break
            got = read(model, job, random_walk(model, job, shuffler))
            assert len(got.calls) < 2 or name != "one-call"
            if got.finish == "stop" and "response_format" in fields:
                jsonschema.validate(json.loads(got.content), PATTERNED)
            for tool, arguments in got.calls if got.finish else ():
                called += 1
                schema = tools[tool]["parameters"] if tools[tool].get("strict") else {"type": "object"}
                jsonschema.Draft202012Validator(schema).validate(json.loads(arguments))
        assert called >= CALLS_EACH, name


@every_family
def test_a_model_that_may_not_call_answers_in_words(model_of, family):
    model, shuffler = model_of(family), random.Random(0)
    job = plan(model, tools=[function("get")], tool_choice="none")
    ended = [got for _ in range(12) if (got := read(model, job, random_walk(model, job, shuffler))).finish]
    assert ended
    assert all(got.content.strip() and not got.calls for got in ended)


@pytest.mark.parametrize(
    ("schema", "written", "value"),
    [
        ({"type": "boolean"}, "True", True),
        ({"type": "integer"}, "many", "many"),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": ["string", "null"]}, "null", None),
        ({"type": ["string", "null"]}, "7", "7"),
        ({"anyOf": [STRING, {"type": "array"}]}, "[1]", [1]),
        ({"$ref": "#/properties/b"}, " 7\n", " 7\n"),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({}, '"a"', '"a"'),
        ({}, "7", 7),
    ],
)
def test_a_tagged_value_gets_its_type_from_the_schema(model_of, schema, written, value):
    model = model_of("qwen3-xml")
    job = plan(model, tools=[function("f", {"properties": {"a": schema, "b": STRING}})])
    text = f"</think><tool_call>\n<function=f>\n<parameter=a>\n{written}\n</parameter>\n</function>\n</tool_call>"
    assert [json.loads(arguments) for _, arguments in read_text(model, job, text).calls] == [{"a": value}]


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("glm", "</think>\n<tool_call>f\n<arg_key>b</arg_key>\n<arg_value>1</arg_value>\n</tool_call>"),
        ("gpt-oss", '<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"b":"1"}'),
        ("llama", '\n{"name": "f", "parameters": {"b": "1"}}'),
    ],
)
def test_spellings_that_trained_models_use_and_puppets_do_not(model_of, family, text):
    model = model_of(family)
    got = read_text(model, plan(model, tools=[function("f", {"properties": {"a": STRING, "b": STRING}})]), text)
    assert (got.content, [(name, json.loads(arguments)) for name, arguments in got.calls]) == ("", [("f", {"b": "1"})])


@pytest.mark.parametrize("text", ['{"name": "Ada"}', '{"name": "get_weathered"}', "{", 'Say {"name": "get_weather"}'])
def test_bare_json_that_does_not_begin_by_naming_a_tool_is_text(model_of, text):
    model = model_of("llama")
    assert read_text(model, plan(model, tools=[WEATHER]), text) == Outcome(text, finish="stop")


def history(*arguments: str) -> list[dict]:
    calls = [{"id": text, "function": {"name": "get_weather", "arguments": text}} for text in arguments]
    results = [{"role": "tool", "tool_call_id": text, "content": f"Result {n}"} for n, text in enumerate(arguments)]
    return [*HELLO, {"role": "assistant", "tool_calls": calls}, *results]


@every_family
def test_the_history_may_hold_several_calls_and_one_that_was_cut(model_of, family):
    messages = history('{"city": "Oslo"}', '{"city": "Rome"}', '{"city": "Par', "", "[]")
    prompt = plan(model_of(family), messages=messages).text
    assert prompt.count("get_weather") == prompt.count("Result") == 5
    assert prompt.index("Oslo") < prompt.index("Rome") < prompt.index("Result 1")


def with_template(puppet, family, folder, *edits: tuple[str, str]):
    """The family's puppet, with a habit that the templates of its trained models have."""
    shutil.copytree(puppet(family), folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.gguf"))
    config = json.loads((folder / "tokenizer_config.json").read_text())
    for old, new in edits:
        assert old in config["chat_template"]
        config["chat_template"] = config["chat_template"].replace(old, new)
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    model = load_model(folder, family)
    assert model.markup.family == family
    return model


def test_a_template_that_writes_a_calls_id_in_place_of_its_name(puppet, tmp_path):
    edit = ("functions.' + call.function.name + ':' + (loop.index0 | string)", "' + call.id")
    prompt = plan(with_template(puppet, "kimi", tmp_path, edit), messages=history("{}", '{"a": 1}')).text
    assert "<|tool_call_begin|>functions.get_weather:1<|tool_call_argument_begin|>" in prompt


def test_a_template_that_refuses_text_beside_reasoning_and_a_call(puppet, tmp_path):
    refusal = "{%- if thought and message.content and message.tool_calls -%}{{ raise_exception('Both.') }}{%- endif -%}"
    model = with_template(puppet, "gpt-oss", tmp_path, ("{%- if thought -%}", refusal + "{%- if thought -%}"))
    question, called, result = history("{}")
    assert (
        "Hm.\nWait." in plan(model, messages=[question, called | {"reasoning": "Hm.", "content": "Wait."}, result]).text
    )


def test_a_template_that_wants_a_reply_before_each_user_message(puppet, tmp_path):
    user = "{%- elif message.role == 'user' -%}"
    refusal = "{% if loop.index0 and loop.previtem.role in ('user', 'tool') %}{{ raise_exception('') }}{% endif %}"
    model = with_template(puppet, "mistral", tmp_path, (user, user + refusal))
    messages = [
        {"role": "system", "content": "Be brief."},
        *HELLO,
        *history("{}"),
        {"role": "user", "content": "Stop."},
    ]
    prompt = plan(model, messages=messages).text
    assert prompt.startswith("[SYSTEM_PROMPT]Be brief.[/SYSTEM_PROMPT][INST]Hello\n\nHello[/INST]")
    assert "Result 0\n\nStop." in prompt


def test_a_template_that_lists_no_tools_and_takes_arguments_as_text(puppet, tmp_path):
    edits = [("listing(tools) + '\\n'", "''"), ("bare(call.function.arguments)", "call.function.arguments")]
    prompt = plan(
        with_template(puppet, "deepseek", tmp_path, *edits), messages=history('{"a":1}'), tools=[WEATHER]
    ).text
    assert json.dumps(WEATHER["function"]) in prompt
    assert '{"a":1}' in prompt
