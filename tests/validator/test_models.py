"""A conversation and a reply are read and written in every dialect, and a dialect is whole in its folder."""

import ast
import copy
import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.models import check_reply, check_request, said
from tests.support.replies import SCRIPTS
from tests.test_layout import FILES
from wirelint.validator import check
from wirelint.validator.dialects import DIALECTS, MAIN, Dialect, Spec, dialect_named
from wirelint.validator.dialects.registry import register
from wirelint.validator.protocol import Conversation, Part, Tool, Turn, value_at
from wirelint.validator.wire import objects_of

from .requests.samples import (
    ANSWERING,
    ASK,
    CALLING,
    DEVELOPER,
    ITEM,
    OUTPUT,
    REASONING,
    RESULT,
    THINKING,
    TOOL_USE,
    chat,
    messages,
    responses,
)

IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
SAMPLES = {
    "chat": chat(
        DEVELOPER, ASK | {"content": [IMAGE, {"type": "text", "text": "Hi"}]}, CALLING | {"reasoning": "So."}, RESULT
    ),
    "completions": {"model": "m", "prompt": "Once"},
    "responses": responses(
        {"type": "additional_tools", "role": "developer"}, ASK, REASONING, ITEM, OUTPUT, instructions="Hi"
    ),
    "messages": messages(ASK, {"role": "assistant", "content": [THINKING, TOOL_USE]}, ANSWERING, system="Hi"),
}
ODD = st.sampled_from([None, 0, 7, True, "", "x", "tool", "text", [], [None], ["x"], [{}], {}, {"type": "x"}])
WITH_TURNS = [name for name, spec in DIALECTS.items() if not spec.as_prompt]


def holders(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from holders(inner)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_request_is_written_back_as_it_was_and_an_edit_shows(dialect):
    check_request(DIALECTS[dialect], SAMPLES[dialect])


@pytest.mark.parametrize("dialect", DIALECTS)
@given(st.data())
def test_what_is_not_understood_is_kept_as_it_is(dialect, data):
    body, spec = json.loads(json.dumps(SAMPLES[dialect])), DIALECTS[dialect]
    for _ in range(data.draw(st.integers(1, 4))):
        holder = data.draw(st.sampled_from(list(holders(body))))
        if isinstance(holder, list):
            holder.insert(data.draw(st.integers(0, len(holder))), copy.deepcopy(data.draw(ODD)))
        else:
            holder[data.draw(st.sampled_from([*holder, "x_vendor", "tool_calls", "refusal"]))] = copy.deepcopy(
                data.draw(ODD)
            )
    before = copy.deepcopy(body)
    assert spec.write_conversation(spec.read_conversation(body)) == before == body


@pytest.mark.parametrize("dialect", WITH_TURNS)
def test_a_new_conversation_says_the_same_in_each_dialect(dialect):
    call, spec = Part.call("call_a", "weather", '{"days": 1}'), DIALECTS[dialect]
    turns = [
        Turn("user", [Part("text", "Weather?")]),
        Turn("assistant", [Part("reasoning", "Easy."), Part("text", "Wait."), call]),
        Turn("tool", [Part("result", "4 C", call.id)]),
    ]
    made = Conversation(turns, Turn("system", [Part("text", "Be brief.")]), [Tool("weather", {"type": "object"})])
    read = spec.read_conversation(body := spec.write_conversation(made))
    assert read.messages == [("system", "Be brief."), ("user", "Weather?"), ("assistant", "Wait.")]
    assert said(part for turn in read.turns for part in turn.parts)[-5:] == said(
        p for turn in turns for p in turn.parts
    )
    ((tied, result),) = [(tie.call, tie.result) for tie in read.ties]
    assert (tied.meaning, result.text, [tool.name for tool in read.tools]) == (call.meaning, "4 C", ["weather"])
    assert all(value_at(body, part.place) is part.source for part in (tied, result))


@pytest.mark.parametrize("dialect", DIALECTS)
@given(st.data())
def test_a_replys_parts_are_written_back_and_are_those_that_the_checker_saw(dialect, data):
    capture, spec = data.draw(SCRIPTS[dialect]).capture, DIALECTS[dialect]
    events = objects_of(capture.response.body)
    body = spec.gather(events) if capture.request.body.get("stream") else events[0]
    check_reply(spec, body)
    assert [said(one.parts) for one in spec.read_reply(body).choices] == [
        said(one.parts) for one in check(capture).reply.choices
    ]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ('{"a": 1, "b": "é"}', '{"b":"\\u00e9","a":1.0}', True),
        ("", " {} ", True),
        ('{"a": "x', '{"a":"x\ufffd', True),
        ('{"a": 1}', '{"a": true}', False),
        ('{"a": 1}', '{"a": "1"}', False),
        ('{"a": "x y"}', '{"a": "xy"}', False),
        ("[" * 9000, "[" * 9001, False),
    ],
    ids=range(7),
)
def test_whether_two_calls_are_the_same(one, other, is_same):
    assert (Part.call("1", "f", one).meaning == Part.call("2", "f", other).meaning) == is_same
    assert Part.call("1", "f", one).meaning != Part.call("1", "g", one).meaning


def names_in(source):
    """The lines that have a dialect's name as a string. Only as a key of JSON may "messages" or "responses" stand."""
    tree = ast.parse(source)
    keys = {id(key) for node in ast.walk(tree) if isinstance(node, ast.Dict) for key in node.keys if _is_json(node)}
    keys |= {id(node.args[0]) for node in ast.walk(tree) if _is_get(node)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in keys)
    return [node.lineno for node in constants if isinstance(node.value, str) and node.value in DIALECTS]


def _is_json(node):
    return any(isinstance(key, ast.Constant) and key.value not in DIALECTS for key in node.keys)


def _is_get(node):
    is_get = isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "get" and node.args
    return is_get and getattr(node.func.value, "id", None) != "DIALECTS"


def test_no_dialects_name_is_compared_outside_its_folder_the_faults_and_the_backend():
    free = (("validator", "dialects"), ("validator", "faults"))
    bound = {path: file for path, file in FILES.items() if path[0] != "backend" and path[:2] not in free}
    assert {"/".join(path): lines for path, file in bound.items() if (lines := names_in(file.read_text()))} == {}


@pytest.mark.parametrize(
    "code",
    [
        'd == "chat"',
        'd in ("responses", "x")',
        'DIALECTS["messages"]',
        'DIALECTS.get("chat")',
        '{"responses": f}.get(d)',
    ],
)
def test_that_test_sees_each_way_to_compare(code):
    assert names_in(code) == [1]


@pytest.mark.parametrize("piece", ["read_turn", "write_turn", "read_reply", "write_reply", "features", "is_blank"])
def test_a_spec_with_a_piece_missing_cannot_be_made(piece):
    with pytest.raises(TypeError, match=piece):
        Spec(**{name: value for name, value in vars(MAIN).items() if name != piece})


def test_a_dialect_with_a_piece_missing_fails_at_registration():
    with pytest.raises(TypeError, match=r"lacks abandon, .*read_event, .*editor_class"):
        register(type("New", (Dialect,), {"spec": MAIN}))
    with pytest.raises(TypeError, match=r"lacks specs/schemas/new\.json"):
        register(type("New", (dialect_named("chat"),), {"spec": dataclasses.replace(MAIN, name="new")}))
    assert "new" not in DIALECTS


@pytest.mark.parametrize(
    ("status", "finish"),
    [("completed", "stop"), ("incomplete", "length"), ("failed", None), ("cancelled", None), ("in_progress", None)],
)
def test_only_a_response_that_finished_has_a_finish(status, finish):
    (choice,) = DIALECTS["responses"].read_reply({"status": status, "output": []}).choices
    assert choice.finish == finish
