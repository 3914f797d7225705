"""Scripted tokens through `Reply`: no model, any tokenisation, any cut."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlx_lm.tool_parsers import mistral, qwen3_coder

from wirelint.backend.events import Logprob
from wirelint.backend.generation.model import CallFormat, Markup, Vocabulary
from wirelint.backend.generation.parsing import Reply, chat_syntax

from .harness import Outcome, chat_request

NAMES = ["get", "get_weather", "put"]
TOOLS = [{"type": "function", "function": {"name": name}} for name in NAMES]
HERMES = Markup(think_start="<think>", think_end="</think>")
XML = replace(HERMES, parse_call=qwen3_coder.parse_tool_call)
MISTRAL = Markup(calls=CallFormat.json_between("[TOOL_CALLS]", ""), parse_call=mistral.parse_tool_call)
END = b"<|end|>"

quick = settings(derandomize=True, deadline=None, max_examples=80, database=None)


def syntax_for(markup=HERMES, **fields):
    request = chat_request(tools=TOOLS, **fields)
    return chat_syntax(request.conversation(), markup, request.options().stops, reasoning_open=False)


def steps(pieces: list[bytes], syntax, *, cut=False, controls=()):
    """Feed the pieces, then the end token unless the limit cuts them there. Yields after each one."""
    pieces = [*pieces, END]
    hidden = frozenset(token for token, piece in enumerate(pieces) if piece in (END, *controls))
    vocabulary = Vocabulary(pieces, frozenset({len(pieces) - 1}), hidden)
    reply = Reply(vocabulary, syntax, limit=len(pieces) - 1 if cut else 10**6)
    outcome = Outcome()
    for token, piece in enumerate(pieces):
        if not reply.finished:
            outcome.take(reply.add(token, Logprob(piece, -1.0)))
            yield outcome


def run(pieces, syntax, **options) -> Outcome:
    *_, outcome = steps([p.encode() if isinstance(p, str) else p for p in pieces], syntax, **options)
    return outcome


def json_call(name: str, arguments: str) -> str:
    return f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'


def xml_call(name: str, value: str) -> str:
    return f"<tool_call>\n<function={name}>\n<parameter=a>\n{value}\n</parameter>\n</function>\n</tool_call>"


def joined(*fragments: str):
    return st.lists(st.sampled_from(fragments), max_size=6).map("".join)


prose = joined("a", "b ", "é", "😀", "\n", "<", "<tool", "</thin", "<t", "{", '"').map(str.lstrip)
quoted = joined("a", "é", "}", "{", '"', "\\", "</tool_call>", "<tool_call>", "<think>")


@st.composite
def replies(draw):
    """The text of a whole reply, its syntax, and what a client should get from it."""
    markup = draw(st.sampled_from([HERMES, XML]))
    expected = Outcome(content=draw(prose), reasoning=draw(prose))
    text = (f"<think>\n{expected.reasoning}</think>\n\n" if expected.reasoning else "") + expected.content
    for name in draw(st.lists(st.sampled_from(NAMES), max_size=3)):
        value = draw(quoted) if markup is HERMES else draw(st.sampled_from(["x", "é y"]))
        arguments = json.dumps({"a": value}, ensure_ascii=False)
        text += (json_call(name, arguments) if markup is HERMES else xml_call(name, value)) + "\n"
        expected.calls.append([name, arguments])
    expected.finish = "tool_calls" if expected.calls else "stop"
    return text.encode(), syntax_for(markup), expected


def tokenised(data, text: bytes) -> list[bytes]:
    cuts = data.draw(st.sets(st.integers(0, len(text)), max_size=40))
    return [text[start:end] for start, end in pairwise(sorted(cuts | {0, len(text)}))]


def bytewise(text: bytes) -> list[bytes]:
    return [bytes([byte]) for byte in text]


@quick
@given(replies(), st.data())
def test_any_tokenisation_gives_the_same_reply(reply, data):
    text, syntax, expected = reply
    assert run(tokenised(data, text), syntax) == expected
    by_byte = run(bytewise(text), syntax)
    assert by_byte == expected
    assert by_byte.scored == expected.content.encode()


@quick
@given(replies().filter(lambda reply: reply[0]), st.data())
def test_a_cut_anywhere_is_length_and_the_same_piecemeal_as_at_once(reply, data):
    text, syntax, whole = reply
    text = text[: data.draw(st.integers(1, len(text)))]
    cut = run([text], syntax, cut=True)
    assert cut == run(tokenised(data, text), syntax, cut=True) == run(bytewise(text), syntax, cut=True)
    assert cut.finish == "length"
    for (name, arguments), (whole_name, whole_arguments) in zip(cut.calls, whole.calls, strict=False):
        assert name == whole_name
        assert whole_arguments.startswith(arguments)


@quick
@given(prose.filter(bool), st.lists(prose.filter(bool), max_size=3), st.booleans(), st.data())
def test_content_ends_before_the_first_stop_string_and_nothing_else_is_lost(text, stops, cut, data):
    prefixes = (text[:end] for end in range(1, len(text) + 1))
    hits = (prefix.removesuffix(stop) for prefix in prefixes for stop in sorted(stops, key=len)[::-1]
            if prefix.endswith(stop))  # fmt: skip
    outcome = run(tokenised(data, text.encode()), syntax_for(stop=stops), cut=cut)
    assert outcome.content == next(hits, text)


@quick
@given(replies(), replies(), st.data())
def test_interleaved_replies_never_mix(first, second, data):
    # Choices of one request share their syntax, so each of the two texts is run twice from one.
    scripts = [first, second, first, second]
    running = {i: steps(tokenised(data, text), syntax) for i, (text, syntax, _) in enumerate(scripts)}
    outcomes = {}
    shuffler = data.draw(st.randoms(use_true_random=True))
    while running:
        index = shuffler.choice(list(running))
        outcomes[index] = next(running[index])
        if outcomes[index].finish:
            del running[index]
    assert [outcomes[index] for index in range(4)] == [expected for _, _, expected in scripts]


def test_text_and_arguments_are_not_held_back():
    pieces = [b"Hi <", b"b", b"<tool_call>", b'\n{"name": "p', b'ut", "arguments": {"a', b'": 1}}']
    seen = [(now.content, [list(call) for call in now.calls]) for now in steps(pieces, syntax_for(), cut=True)]
    assert seen == [
        ("Hi ", []),
        ("Hi <b", []),
        ("Hi <b", []),
        ("Hi <b", []),
        ("Hi <b", [["put", '{"a']]),
        ("Hi <b", [["put", '{"a": 1}']]),
    ]


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("Hi <tool_ca", {}, Outcome("Hi <tool_ca")),
        ("<think>Hm</thi", {}, Outcome(reasoning="Hm</thi")),
        (b"Hi \xf0\x9f", {}, Outcome("Hi ")),
        ("Hi EN", {"stop": "END"}, Outcome("Hi EN")),
        ("Hi END", {"stop": "END"}, Outcome("Hi ")),
        (json_call("put", "{}"), {}, Outcome(calls=[["put", "{}"]])),
        (json_call("put", "{}")[:-5], {}, Outcome(calls=[["put", "{}"]])),
        ("<tool_ca", {"tool_choice": "required"}, Outcome()),
        ('<tool_call>\n{"name": "put"', {}, Outcome(calls=[["put", ""]])),
        ('<tool_call>\n{"name": "get', {}, Outcome()),
    ],
)
def test_what_is_held_at_the_limit(text, fields, expected):
    assert run([text], syntax_for(**fields), cut=True) == replace(expected, finish="length")


def test_a_stop_string_applies_to_content_alone():
    text = "<think>in</think>a" + json_call("put", '{"in": 1}')
    assert run(text, syntax_for(stop=["in", "call"])) == Outcome("a", "in", [["put", '{"in": 1}']], "tool_calls")


def test_json_may_quote_a_marker():
    document = '{"a": "<think><tool_call>"}'
    outcome = run(f"<think>Hm</think>\n{document}", syntax_for(response_format={"type": "json_object"}))
    assert outcome == Outcome(document, "Hm", [], "stop")


@pytest.mark.parametrize(
    ("pieces", "options", "expected"),
    [
        (["put", "[ARGS]", "{}", "[TOOL_CALLS]", "get", "[ARGS]", "{}"], {}, [["put", "{}"], ["get", "{}"]]),
        (["put", "[ARGS]", '{"a": '], {}, 'put{"a": '),
        (["put", "[ARGS]", "{}"], {"cut": True}, "put{}"),
        (["drop", "[ARGS]", "{}"], {}, "drop{}"),
    ],
)
def test_a_call_that_mlx_lm_parses_reads_control_tokens_and_is_text_if_it_is_no_call(pieces, options, expected):
    outcome = run(["[TOOL_CALLS]", *pieces], syntax_for(MISTRAL), controls=[b"[TOOL_CALLS]", b"[ARGS]"], **options)
    assert (outcome.calls, outcome.content) == (([], expected) if isinstance(expected, str) else (expected, ""))


def test_a_format_that_mlx_lm_parses_ends_after_one_call_when_parallel_calls_are_off():
    outcome = run(xml_call("put", "x") + xml_call("get", "y"), syntax_for(XML, parallel_tool_calls=False))
    assert outcome == Outcome(calls=[["put", '{"a": "x"}']], finish="tool_calls")


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["<|channel>", "thought", "\nHm", "<channel|>", "Hi"], Outcome("Hi", "Hm")),
        (["Hi", "<|channel>"], Outcome("Hi")),
        (["Hi", "<|channel>", "though"], Outcome("Hi")),
        (["Hi", "<|channel>", "though", "!"], Outcome("Hithough!")),
    ],
)
def test_a_control_token_that_is_half_a_marker_does_not_leak(pieces, expected):
    syntax = syntax_for(Markup(think_start="<|channel>thought", think_end="<channel|>"))
    outcome = run(pieces, syntax, cut=True, controls=[b"<|channel>", b"<channel|>"])
    assert outcome == replace(expected, finish="length")


def test_a_call_that_escapes_its_grammar_is_an_error():
    for text in ("<tool_call>oops", json_call("put", '{"a": 1}')[:44]):
        with pytest.raises(ValueError, match="tool call"):
            run([text], syntax_for())
