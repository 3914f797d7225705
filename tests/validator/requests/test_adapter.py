"""What is sent after a refusal, and what never is."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import copy
import json
import re
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wirelint.validator import Capture, Mode, Policy, Request, check, rules
from wirelint.validator.captures.examples import build_example
from wirelint.validator.dialects import DIALECTS, Draft
from wirelint.validator.faults import Wire
from wirelint.validator.protocol import Choice, Failure, Part, Usage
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
    options = {"recall": partial((memory or Memory()).recall, client), "declared": declared, "retries": 2}
    return Adapter(
        DIALECTS[dialect or dialect_of(body)], body, body, mode=Mode.RESCUE, policy=Policy(**policy), **options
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
        ("Unknown fields 'store', 'max_completion_tokens'", chat(store=False, max_completion_tokens=9), chat(max_tokens=9)),
        ("Unknown field 'max_tokens'", chat(max_tokens=5, max_completion_tokens=9), chat(max_completion_tokens=5)),
        ("max_tokens must be in [1, 8192], got 32000", chat(max_tokens=32000), chat(max_tokens=8192)),
        ("reasoning.summary is not supported", responses(reasoning={"summary": "auto"}), responses()),
        ("Unknown field 'parallel_tool_calls'", chat(parallel_tool_calls=True), chat()),
        ("Invalid tool_choice type: 'object'", chat(tool_choice={"type": "function", "function": {"name": "weather"}}), chat(tool_choice="required")),
        ("thinking.type: Input should be 'enabled'", messages(thinking={"type": "adaptive"}), messages()),
        ("Only function tools are accepted", CODEX, CODEX | {"tools": CODEX["tools"][:1]}),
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


@pytest.mark.parametrize("name", [*REWRITES, "roles"])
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
    assert sent_after(message, body, repairs={"parameter-dropped": False})[0] == chat(store=False, max_tokens=9)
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


def test_the_memory_is_bounded():
    memory, calls = Memory(), [Part.call(str(number), "f", "{}") for number in range(40)]
    for call in calls:
        memory.keep(b"scope", Choice.of(reasoning="x" * 2**20, calls=[call]))
    assert [bool(memory.recall(b"scope", call)) for call in (calls[0], calls[-1])] == [False, True]


def test_a_request_that_may_have_had_effects_is_not_retried():
    assert len(sent_after("Oops", responses(), 503)) == 2
    assert sent_after("Oops", responses(conversation="conv_1"), 503) == []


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


def remembering(dialect, parts, *, stream):
    """A memory that has seen a reply with these parts."""
    spec, memory = DIALECTS[dialect], Memory()
    draft = Draft(spec.read_request({"stream": stream}), Choice(parts, "tool_calls"), Usage(1, 1, 2), 1, 1, "m")
    wire = Wire.of_events(dialect, draft.request.body, spec.write_reply(draft))
    memory.keep(b"a", check(Capture("", Request(), wire.to_response(), dialect)).reply.choices[0])
    return memory


def restored(body, *parts, stream):
    memory = remembering(dialect_of(body), (*parts, Part.call("call_a", "weather", '{"days": 1}')), stream=stream)
    message = "The thinking block, with its signature, must be passed back"
    assert sent_after(message, body, memory=memory, client=b"b")[:1] != sent_after(message, body, memory=memory)[:1]
    return sent_after(message, body, memory=memory)[0]


@pytest.mark.parametrize("stream", [True, False])
def test_a_thinking_block_is_put_back(stream):
    thought = Part("reasoning", "Easy.", signature={"signature": "c2ln"}, pieces=(b"Ea", b"sy."))
    assert restored(messages(ASK, USING, ANSWERING), thought, stream=stream) == messages(ASK, SIGNED, ANSWERING)


@pytest.mark.parametrize("stream", [True, False])
def test_a_reasoning_item_is_put_back_before_the_words_of_its_turn(stream):
    words = {"role": "assistant", "content": "One moment."}
    thought = Part("reasoning", source=REASONING, signature={"encrypted_content": "c2ln"})
    sent = restored(responses(ASK, words, ITEM, OUTPUT), thought, stream=stream)
    assert sent == responses(ASK, REASONING, words, ITEM, OUTPUT)


def test_blocks_of_reasoning_are_joined_from_a_streams_pieces_on_the_fast_path_too():
    details = [{"type": "reasoning.text", "index": 0, "text": f"w{number} "} for number in range(20)]
    deltas = [
        {"delta.reasoning": one["text"], "delta.content": None, "delta.reasoning_details": [one]} for one in details
    ]
    signed = {"delta.content": None, "delta.reasoning_details": [details[0] | {"text": "", "signature": "c2ln"}]}
    capture = build_example("", {}, ["role", *({"text": delta} for delta in (*deltas, signed)), "text", "stopped"])
    whole = details[0] | {"text": "".join(one["text"] for one in details), "signature": "c2ln"}
    assert check(capture).reply.choices[0].parts[0].signature == {"reasoning_details": [whole]}


def test_a_short_call_id_alone_does_not_bring_back_another_conversations_reasoning():
    memory = remembering(
        "responses", (Part("reasoning", "Easy."), Part.call("call_a", "weather", '{"days":1}')), stream=False
    )
    other = responses(ASK, ITEM | {"arguments": '{"days":2}'}, OUTPUT)
    assert sent_after("The 'reasoning' item is missing", other, memory=memory) == []
