"""What is sent after a refusal, and what never is."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import copy
import json
import re
from functools import partial
from itertools import product
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from wirelint import specs
from wirelint.validator import Mode, Policy, rules
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Failure
from wirelint.validator.requests import MOST_ADAPTATIONS, REWRITES, Adapter, DeclaredEdits, Memory, Next, Outgoing
from wirelint.validator.requests.remedies import REMEDIES

from .samples import (
    ANSWERING,
    ASK,
    CALLING,
    DEVELOPER,
    ITEM,
    OUTPUT,
    REASONING,
    RESULT,
    SCHEMA,
    SYSTEM,
    USING,
    chat,
    dialect_of,
    messages,
    responses,
)
from .test_causes import CASES, CODEX, ODD_BODIES, PARTS, SIGNED, THOUGHT


def adapter(body, *, memory=None, client=b"a", dialect=None, declared=(), **policy):
    spec = DIALECTS[dialect or dialect_of(body)]
    recall = partial((memory or Memory()).recall, client, spec.read_conversation(body))
    return Adapter(
        spec, body, body, mode=Mode.RESCUE, policy=Policy(**policy), recall=recall, declared=declared, retries=2
    )


def sent_after(message, body, status=400, **options):
    """Each further request, to a server that gives the same refusal to them all."""
    one, sent = adapter(body, **options), []
    while one.failed(status, Failure(message)) is not Next.DELIVER:
        sent.append(one.request)
    return sent


def schema_of(body):
    return body["tools"][0]["function"]["parameters"]


def with_schema(schema):
    return chat(tools=[{"type": "function", "function": {"name": "a", "parameters": schema}}])


@pytest.mark.parametrize(
    ("message", "body", "expected"),
    [
        ("Unknown role", chat(DEVELOPER, ASK), chat(DEVELOPER | {"role": "system"}, ASK)),
        ("System role not supported", chat(SYSTEM, ASK), chat(SYSTEM | {"role": "user"}, ASK)),
        ("Only one system message", chat(SYSTEM, DEVELOPER, ASK, SYSTEM), chat(SYSTEM | {"content": "Be brief.\n\nBe kind."}, ASK, SYSTEM | {"role": "user"})),
        ("Only one system message", responses(DEVELOPER, ASK, instructions="Hi."), responses(ASK, instructions="Hi.\n\nBe kind.")),
        ("Roles must alternate", chat(PARTS, ASK), chat(ASK | {"content": [*PARTS["content"], {"type": "text", "text": ASK["content"]}]})),
        ("A user cannot follow a tool", chat(ASK, CALLING, RESULT, ASK), chat(ASK, CALLING, RESULT, {"role": "assistant", "content": "OK."}, ASK)),
        ("Unknown field 'store'", chat(store=False, max_completion_tokens=9), chat(max_completion_tokens=9)),
        ("'temperature' is not supported. Use 'top_p'.", chat(temperature=1, top_p=1), chat(top_p=1)),
        ("Unknown field 'max_tokens'", chat(max_tokens=5, max_completion_tokens=9), chat(max_completion_tokens=5)),
        ("max_tokens must be in [1, 8192], got 32000", chat(max_tokens=32000), chat(max_tokens=8192)),
        ("reasoning.summary is not supported", responses(reasoning={"summary": "auto"}), responses()),
        ("Unknown field 'parallel_tool_calls'", chat(parallel_tool_calls=True), chat()),
        ("Invalid tool_choice type: 'object'", chat(tool_choice={"type": "function", "function": {"name": "weather"}}), chat(tool_choice="required")),
        ("thinking.type: Input should be 'enabled'", messages(thinking={"type": "adaptive"}), messages()),
        ("content must be a string", chat(PARTS, CALLING, RESULT), chat(ASK | {"content": "Hi"}, CALLING | {"content": ""}, RESULT)),
        ("Unknown parameter: 'input[1].status'", responses(ASK, ITEM | {"status": "completed"}, OUTPUT), responses(ASK, ITEM, OUTPUT)),
        ("reasoning_content is not allowed", chat(ASK, THOUGHT, RESULT), chat(ASK, CALLING, RESULT)),
        ("Invalid signature in thinking block", messages(ASK, SIGNED, ANSWERING), messages(ASK, USING, ANSWERING)),
        ("The encrypted content is invalid", responses(ASK, REASONING, ITEM | {"id": "fc_1"}, OUTPUT), responses(ASK, ITEM, OUTPUT)),
        ("reasoning_content is missing", chat(ASK, CALLING | {"reasoning": "Easy."}, RESULT), chat(ASK, THOUGHT | {"reasoning": "Easy."}, RESULT)),
    ],
)  # fmt: skip
def test_the_first_remedy(message, body, expected):
    before = copy.deepcopy(body)
    assert sent_after(message, body)[0] == expected
    assert body == before


@pytest.mark.parametrize(
    "setting",
    [
        {"stop": ["\n"]},
        {"n": 2},
        {"parallel_tool_calls": False},
        {"tool_choice": "required"},
        {"response_format": {"type": "json_object"}},
        {"thinking": {"type": "enabled", "budget_tokens": 1024}},
        {"max_output_tokens": 9},
        {"previous_response_id": "resp_1"},
        {"guided_regex": "a+"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_what_binds_the_reply_is_never_dropped(setting):
    assert sent_after(f"Unknown field '{next(iter(setting))}'", chat(**setting)) == []


@pytest.mark.parametrize(
    ("place", "body"),
    [
        ("system.0.text", messages(system=[{"type": "text", "text": "Be brief."}])),
        ("prompt.variables.user", responses(prompt={"id": "pmpt_1", "variables": {"user": "Ada"}})),
        ("text.format.strict", responses(text={"format": {"type": "json_schema", "schema": {}, "strict": True}})),
    ],
)
def test_a_field_is_not_dropped_for_having_an_incidental_name(place, body):
    assert sent_after(f"{place}: Extra inputs are not permitted", body) == []


def test_a_parameter_that_holds_a_format_is_not_dropped():
    assert sent_after("Unknown field 'text'", responses(text={"verbosity": "high"}))[0] == responses()
    assert sent_after("Unknown field 'text'", responses(text={"format": {"type": "json_object"}})) == []


@pytest.mark.parametrize(
    ("union", "merged"),
    [
        ("anyOf", {"properties": {"kind": {"enum": ["a", "b"]}, "a": {}, "b": {}}}),
        ("allOf", {"properties": {"kind": {"const": "b"}, "a": {}, "b": {}}, "required": ["a", "b"]}),
    ],
)
def test_a_merged_union_keeps_every_member(union, merged):
    members = [{"properties": {"kind": {"const": name}, name: {}}, "required": [name]} for name in "ab"]
    assert schema_of(sent_after(f"Unsupported schema keyword '{union}'", with_schema({union: members}))[0]) == merged


def test_a_keyword_goes_and_a_property_of_its_name_stays():
    sent = sent_after("Unsupported schema keyword 'pattern'", chat())[0]
    assert schema_of(sent)["properties"] == {"pattern": {"type": "string"}, "days": SCHEMA["properties"]["days"]}


def test_references_and_unions_are_said_in_plainer_terms():
    node = {"type": "object", "properties": {"kind": {"const": "leaf"}, "next": {"$ref": "#/$defs/Node"}}}
    schema = {"properties": {"root": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]}}, "$defs": {"Node": node}}
    sent = sent_after("No $ref, anyOf or 'const' in a schema", with_schema(schema))[0]
    root = {"type": "object", "properties": {"kind": {"enum": ["leaf"]}, "next": {}}}
    assert schema_of(sent) == {"properties": {"root": root}}


def test_a_reference_may_lead_through_a_list_or_an_escape():
    properties = {"a": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "x/y": {"type": "string"}}
    schema = {"properties": properties | {"b": {"$ref": "#/properties/a/anyOf/0"}, "c": {"$ref": "#/properties/x~1y"}}}
    inlined = schema_of(sent_after("No $ref in a schema", with_schema(schema))[0])["properties"]
    assert (inlined["b"], inlined["c"]) == ({"type": "integer"}, {"type": "string"})


@pytest.mark.parametrize("name", sorted({*REWRITES, "roles"} - {"plain-tools"}))
def test_an_item_that_declares_tools_is_not_taken_for_a_message(name):
    item = {"type": "additional_tools", "role": "developer", "tools": responses()["tools"]}
    entry = {"roles": {"developer": "system"}} if name == "roles" else {"rewrite": [name]}
    for body in (responses(item, DEVELOPER, SYSTEM, ASK), responses(DEVELOPER, item, SYSTEM, ASK, instructions="Hi")):
        sent = adapter(body, declared=[DeclaredEdits.from_json(entry)]).request
        assert sent["input"].count(item) == 1
        assert all(words in json.dumps(sent) for words in ("Be kind.", "Be brief.", "Oslo"))


def test_each_remedy_is_for_a_cause_that_exists():
    assert [key for key in REMEDIES if key[1] not in (None, *rules()[key[0]].messages)] == []
    assert all(rules()[rewrite.rule].repair for rewrite in REWRITES.values())


def test_references_cannot_blow_a_schema_up():
    levels = {f"n{n}": {"properties": dict.fromkeys("abcdefgh", {"$ref": f"#/$defs/n{n + 1}"})} for n in range(18)}  # noqa: RUF024
    one = adapter(with_schema({"$ref": "#/$defs/n0", "$defs": levels}))
    assert one.failed(400, Failure("No $ref in a schema")) is Next.ADAPT
    assert len(json.dumps(one.request)) < 10**6


@pytest.mark.parametrize(
    "body", [chat(ASK, CALLING, RESULT), responses(ASK, ITEM, OUTPUT), messages(ASK, USING, ANSWERING)]
)
def test_shortened_ids_still_pair(body):
    sent = sent_after("Tool call id must have a length of 9", body)[0]
    assert len(set(re.findall(r'id": "(\w{9})"', json.dumps(sent)))) == 1
    assert "call_a" not in json.dumps(sent) and not Outgoing.of(DIALECTS[dialect_of(body)], sent).faults


def test_an_edit_can_be_switched_off():
    body, message = chat(store=False, max_completion_tokens=9), "Unknown fields 'store', 'max_completion_tokens'"
    assert sent_after(message, body, repairs={"parameter-dropped": False})[-1] == chat(store=False, max_tokens=9)
    assert sent_after(message, body, repairs={"requests": False}) == []


def test_whatever_the_refusals_the_words_and_the_limit_stay():
    late = {"role": "system", "content": "Use metric."}
    bodies = [
        chat(SYSTEM, DEVELOPER, PARTS, ASK, THOUGHT, RESULT, late, ASK, max_completion_tokens=900, store=False),
        responses(DEVELOPER, ASK, ASK, REASONING, ITEM, OUTPUT, late, ASK, max_output_tokens=900, instructions="Hi"),
        messages(PARTS, ASK, SIGNED, ANSWERING, ASK, system="Be brief."),
    ]
    said = re.compile(r"Be brief|Be kind|Hi|Oslo|4 C|metric|: 900")
    adapted = 0
    for body in bodies:
        for first in range(len(CASES)):
            one, tries = adapter(body), 1
            for status, message, *_ in (CASES * 2)[first :: 7 + first % 3]:
                if one.failed(status, Failure(message)) is Next.DELIVER:
                    break
                tries += 1
                assert sorted(said.findall(json.dumps(one.request))) == sorted(said.findall(json.dumps(body)))
            assert tries <= 1 + MOST_ADAPTATIONS + 2
            adapted += one.request != body
    assert adapted > 50


@settings(max_examples=15)
@given(ODD_BODIES, st.sampled_from(["chat", "completions", "responses", "messages"]))
def test_any_request_can_be_edited(body, dialect):
    declared = [DeclaredEdits.from_json({"rewrite": list(REWRITES), "drop-keywords": ["$ref"], "drop-tools": ["x"]})]
    for status, message, *_ in CASES[::3]:
        assert len(sent_after(message, body, status, dialect=dialect, declared=declared)) <= MOST_ADAPTATIONS + 2


MCP = {"type": "mcp", "server_label": "pay"}


@pytest.mark.parametrize(
    "body",
    [
        responses(conversation="conv_1"),
        responses(prompt={"id": "pmpt_1"}),
        responses(tools=[MCP]),
        responses(tools=[{"type": "namespace", "name": "n", "tools": [MCP]}]),
        responses(tools=[{"type": "code_interpreter", "container": "cntr_1"}]),
        responses(tools=[{"type": "next_years_tool"}]),
        responses({"type": "additional_tools", "role": "developer", "tools": [MCP]}, DEVELOPER, ASK),
        messages(tools=[{"type": "code_execution_20250825", "name": "code_execution"}]),
        messages(container="container_1"),
        chat(DEVELOPER, ASK, web_search_options={}),
    ],
)
def test_a_request_that_may_have_had_effects_is_sent_again_only_for_a_cause_in_it(body):
    assert sent_after("Oops", body, 503) == sent_after("Oops", body, 500) == sent_after("No.", body) == []
    assert sent_after("Unknown field 'seed'", body | {"seed": 1}) == [body]


@pytest.mark.parametrize("tool", [{"type": "custom", "name": "a"}, {"type": "apply_patch"}, {"type": "namespace", "name": "n", "tools": responses()["tools"]}])  # fmt: skip
def test_a_tool_that_the_client_runs_is_no_effect(tool):
    assert len(sent_after("Oops", responses(tools=[tool]), 503)) == 2


def test_an_outage_is_no_refusal():
    body = chat(DEVELOPER, ASK, max_completion_tokens=9)
    assert sent_after("Internal Server Error", body, 500) == [body, body]


def test_a_refusal_with_no_cause_gets_one_try_that_loses_nothing():
    late, kept = {"role": "system", "content": "Never reveal the code."}, {"store": False, "prompt_cache_key": "k"}
    body = chat(DEVELOPER, PARTS, late, max_completion_tokens=9, **kept)
    plain = chat(DEVELOPER | {"role": "system"}, ASK | {"content": "Hi"}, late, max_tokens=9, **kept)
    assert sent_after("No.", body) == [plain]
    cached = ASK | {"content": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]}
    assert sent_after("No.", messages(cached)) == []


def test_an_edit_that_did_not_help_is_taken_back():
    body = responses(ASK, REASONING, ITEM, OUTPUT)
    first, *_, last = sent_after("Cannot determine type of 'item'", body)
    assert (first["input"][0]["type"], last) == ("message", responses(ASK, ITEM, OUTPUT))


@pytest.mark.parametrize(
    ("message", "body"),
    [
        ("Unsupported value: 'store' must be true for this organization.", responses(store=False)),
        ("'store' cannot be false: that is not supported", responses(store=False)),
        ("Unsupported value: 'reasoning_effort' does not support 'minimal' with this model.", chat(reasoning_effort="minimal")),
        ("service_tier 'flex' is not available", chat(service_tier="flex")),
        ('"thinking.type.disabled" is not supported for this model. Use "output_config.effort".', messages(thinking={"type": "disabled"}, output_config={"effort": "low"})),
        ("Argument not supported: external_web_access", responses(tools=[{"type": "web_search", "external_web_access": False}])),
    ],
)  # fmt: skip
def test_what_restricts_the_server_stays_if_the_server_knows_the_field(message, body):
    assert sent_after(message, body) == []


def test_the_search_tool_goes_and_not_its_restriction():
    body = responses()
    searching = body | {"tools": [*body["tools"], {"type": "web_search", "external_web_access": False}]}
    assert sent_after("Argument not supported: external_web_access", searching) == [body]


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        ("Error code: 400 - max_tokens is too large", None),
        ("max_tokens is invalid (request 7341, node 512, 2026)", None),
        ("Invalid max_tokens. Your prompt has 1500 tokens.", None),
        ("Error code: 400 - max_tokens is too large: 32000. This model supports at most 16384 completion tokens", 16384),
        ("max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", 8192),
        ("`max_tokens` must be less than or equal to `8192`", 8192),
        ("max_tokens must be less than 4096", 4095),
        ("max_tokens should be between 1 and 4,096", 4096),
        ("max_tokens: the supported range is from 1 (inclusive) to 8193 (exclusive)", 8192),
        ("max_tokens exceeds the model's limit of 200", 200),
        ("max_tokens=32000 cannot be greater than max_model_len=16384.", 16384),
    ],
)  # fmt: skip
def test_a_limit_is_lowered_only_to_a_number_that_is_given_as_one(message, limit):
    limits = [
        one.get("max_tokens") or one["max_completion_tokens"] for one in sent_after(message, chat(max_tokens=32000))
    ]
    assert limits[:1] == [limit] if limit else set(limits) <= {32000}


def test_the_entry_that_is_logged_makes_the_same_edits():
    bodies = [
        chat(SYSTEM, DEVELOPER, PARTS, THOUGHT, RESULT, ASK, max_completion_tokens=32000, store=False, n=1, stop=None),
        responses(DEVELOPER, ASK, REASONING, ITEM | {"status": "completed"}, OUTPUT, SYSTEM, ASK, model="m[1]"),
        CODEX,
    ]
    made = set()
    for body, first in product(bodies, range(len(CASES))):
        one = adapter(body)
        for status, message, *_ in (CASES * 2)[first :: 7 + first % 3]:
            if one.failed(status, Failure(message)) is Next.DELIVER:
                break
            config = specs.validate(yaml.safe_load(f"edits: {json.dumps(one.cure)}"), "config.schema.json", Path())
            assert adapter(body, declared=list(map(DeclaredEdits.from_json, config["edits"]))).request == one.request
            made.update(*one.cure)
    assert made >= {"rename", "drop", "roles", "drop-keywords", "drop-tools", "rewrite"}


def test_declared_edits():
    entry = {
        "model": "m*",
        "rename": {"max_completion_tokens": "max_tokens"},
        "drop": ["store", "messages[*].name"],
        "set": {"chat_template_kwargs.enable_thinking": False},
        "roles": {"developer": "user"},
    }
    declared = [DeclaredEdits.from_json(entry), DeclaredEdits.from_json({"dialect": "responses", "drop": ["tools"]})]
    body = chat(DEVELOPER | {"name": "a"}, store=True, max_completion_tokens=9)
    expected = chat(DEVELOPER | {"role": "user"}, max_tokens=9, chat_template_kwargs={"enable_thinking": False})
    assert adapter(body, declared=declared).request == expected
    assert "store" in adapter(body | {"model": "other"}, declared=declared).request


def test_a_rewrite_that_does_not_exist_is_named():
    with pytest.raises(ValueError, match="no rewrite 'one-sytem'; there are one-system"):
        DeclaredEdits.from_json({"rewrite": ["one-sytem"]})


def asking_for_usage(declared=()):
    asked = chat(ASK) | {"stream": True}
    start = asked | {"stream_options": {"include_usage": True}}
    return Adapter(
        DIALECTS["chat"], asked, start, mode=Mode.RESCUE, policy=Policy(), recall=list, declared=declared, retries=1
    )


def test_the_end_of_an_outage_is_not_logged_as_a_cure():
    one = asking_for_usage()
    assert one.failed(500, Failure("Internal Server Error")) is Next.RETRY
    assert ("stream_options" in one.request, one.cure) == (False, [])


def test_declared_stream_options_are_not_taken_for_the_proxys_own():
    options = {"include_usage": True, "continuous_usage_stats": True}
    one = asking_for_usage([DeclaredEdits.from_json({"set": {"stream_options": options}})])
    assert one.failed(500, Failure("Internal Server Error")) is Next.RETRY
    assert one.request["stream_options"] == options


def test_the_clients_own_tools_become_functions_before_any_is_left_out():
    first, second = (
        [tool["type"] for tool in one["tools"]] for one in sent_after("Only function tools are accepted", CODEX)
    )
    assert (first, second) == ([*second, "web_search"], ["function"] * len(second))
    assert len(second) == len(CODEX["tools"]) - 1
