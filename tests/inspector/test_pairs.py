"""Lining up two conversations or two replies."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wirelint.inspector import SentReply, pair_conversations, pair_replies
from wirelint.inspector.blocks import turns_of
from wirelint.inspector.causes import IN_REPLY, IN_REQUEST
from wirelint.validator import Reply, rules
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Choice, Conversation, Part, Turn
from wirelint.validator.translation import translate

from .traffic import PIXEL, asking, calls, result, says

LABELS = ("Left", "Right")


def chat(*messages):
    return DIALECTS["chat"].read_conversation(asking(*messages))


def changes(pair):
    rows = (row for row in pair.rows if row.differences)
    return [([one.text for one in row.left], [one.text for one in row.right], *row.differences) for row in rows]


TURNS = st.lists(
    st.builds(
        Turn,
        st.sampled_from(["system", "user", "assistant"]),
        st.lists(
            st.builds(Part, st.sampled_from(["text", "reasoning", "call"]), st.text("ab \n", max_size=3)), max_size=3
        ),
    ),
    max_size=6,
)


@given(TURNS, TURNS)
def test_any_two_conversations_are_lined_up_without_loss(left, right):
    left, right = Conversation(left), Conversation(right)
    rows = pair_conversations(left, right, LABELS).rows
    assert [block for row in rows for block in row.left] == turns_of(left)
    assert [block for row in rows for block in row.right] == turns_of(right)
    assert pair_conversations(left, Conversation(list(left.turns)), LABELS, literal=True).is_same


def test_joined_messages_stand_beside_what_they_became():
    left = chat(says("system", "A"), says("developer", "B"), says("user", "C"), says("user", "D"))
    pair = pair_conversations(left, chat(says("system", "A\n\nB"), says("user", "C\n\nD")), LABELS)
    assert changes(pair) == [(["A", "B"], ["A\n\nB"], "joined", "role"), (["C", "D"], ["C\n\nD"], "joined")]


def test_form_and_ids_count_only_in_a_literal_comparison():
    left = chat(says("user", [{"type": "text", "text": "Hi"}]), calls(a={"x": 1}))
    right = chat(says("user", "Hi"), calls(b={"x": 1.0}))
    assert pair_conversations(left, right, LABELS).is_same
    assert [row[2:] for row in changes(pair_conversations(left, right, LABELS, literal=True))] == [("form",), ("id",)]


def test_a_tool_in_a_namespace_stands_beside_the_function_that_it_became():
    tools = [{"type": "namespace", "name": "desk", "tools": [{"type": "function", "name": "lookup"}]}]
    request = {"input": "Hi", "tools": tools}
    left, right = DIALECTS["responses"], translate(DIALECTS["responses"], request).body
    pair = pair_conversations(left.read_conversation(request), DIALECTS["chat"].read_conversation(right), LABELS)
    rows = [row for row in pair.rows if row.first.kind == "tool"]
    assert [(row.left[0].name, row.right[0].name) for row in rows] == [("lookup", "desk__lookup")]


def test_a_reply_needs_no_capture():
    expected, got = (SentReply.of(Reply((Choice.of(words, finish="stop"),))) for words in ("a <", "a "))
    assert changes(pair_replies(expected, got, LABELS)) == [(["a <"], ["a "], "content")]


def test_a_number_in_quotes_can_be_told_from_a_number():
    (block,) = turns_of(chat(calls(a={"cast": "500", "plain": 500, "edits": [{"new": 'a\n"b"'}]})))
    assert block.fields == (("cast", '"500"'), ("plain", "500"), ("edits[0].new", 'a\n"b"'))


@pytest.mark.parametrize(
    ("dialect", "part"),
    [
        ("chat", {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}),
        ("responses", {"type": "input_image", "image_url": f"data:image/png;base64,{PIXEL}"}),
        ("messages", {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}),
    ],
)
def test_an_image_is_the_same_in_every_dialect(dialect, part):
    spec = DIALECTS[dialect]
    (block,) = turns_of(spec.read_conversation({spec.input_key: [says("user", [part])]}))
    assert (block.image, block.text, block.fields) == (f"data:image/png;base64,{PIXEL}", "", ())


def test_a_place_leads_to_its_own_entry_and_no_other():
    conversation = chat(says("user", "Hi"), calls(a={}, b={}), result("b", "B"), result("a", "A"))
    pair = pair_conversations(conversation, conversation, LABELS)
    assert pair.rows[pair.row_at("messages[2].tool_call_id")].first.text == "B"
    assert pair.rows[pair.row_at("messages[1].tool_calls[1].id")].first.id == "b"
    assert [pair.row_at(place) for place in ("messages[9]", "store", "[")] == [None] * 3


def test_the_tables_of_causes_name_rules_and_cover_every_edit():
    def named(table):
        return {name for choices in table.values() for names in choices for name in names.split()}

    known = {*rules(), *(rule.family for rule in rules().values())}
    assert [
        name for name in named(IN_REQUEST) | named(IN_REPLY) if not any(fnmatchcase(one, name) for one in known)
    ] == []
    edits = {rule.id for rule in rules().values() if rule.family == "requests" and rule.basis == "wirelint"}
    assert edits - named(IN_REQUEST) == {"parameter-renamed", "limit-lowered", "request-retried"}  # Not in a turn.
