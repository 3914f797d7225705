"""Every script comes back from every family's markup, however that is split. No cut gives half a call."""

import codecs
import json
import random
from itertools import pairwise

import pytest

from tests.support.shares import share_of
from wirelint.gate.scripts import compare_recital
from wirelint.puppet import load_scripts, recital
from wirelint.specs import families
from wirelint.validator import repair
from wirelint.validator.protocol import Choice, Part

from .replies import DIALECTS, Got, read, rescued, sent

each_family = pytest.mark.parametrize("family", families().values(), ids=families())


def recitals(family, *, slips=False):
    for script in load_scripts().values():
        if bool(script.slip) == slips and (said := recital(family, script)):
            decoder = codecs.getincrementaldecoder("utf-8")()
            tools = {tool["name"]: tool["parameters"] for tool in script.tools}
            yield script.name, said, [decoder.decode(token) for token in said.tokens], tools


def expected(choice) -> Got:
    calls = [(call.name, json.loads(call.arguments)) for call in choice.calls]
    return Got(choice.text, calls, choice.reasoning, choice.finish)


def without_spacing(got: Got) -> Got:
    """The line break in front of a call has gone out before the call shows itself."""
    return Got(got.text.rstrip("\n") if got.calls else got.text, got.calls, got.reasoning, got.finish)


@each_family
def test_every_script_comes_back_at_any_split(family):
    chance = random.Random(family.name)
    opens = bool(family.reasoning and family.reasoning.opened_by_prompt)
    for number, (name, said, tokens, tools) in enumerate(share_of(recitals(family), family.name, 3)):
        text = "".join(tokens)
        if name in ("call-before-text", "calls-around-text"):
            assert rescued(sent(tokens, tools=tools)).calls == [], "prose follows a call"
            continue
        cuts = sorted({0, len(text), *chance.sample(range(len(text)), min(len(text), 6))})
        splits = [list(filter(None, tokens)), [text[start:end] for start, end in pairwise(cuts)]]
        splits += [list(text)] * (chance.random() < 0.25)
        for turn, pieces in enumerate(splits):
            capture = sent(pieces, DIALECTS[(number + turn) % 3], tools=tools)
            got = rescued(capture, opens_reasoning=["*"] * opens)
            assert without_spacing(got) == expected(said.reply), (name, pieces)
        body = sent(text, DIALECTS[number % 3], tools=tools, stream=False)
        assert without_spacing(rescued(body, opens_reasoning=["*"] * opens)) == expected(said.reply), name


@each_family
def test_output_off_its_format_is_never_lost(family):
    opens = bool(family.reasoning and family.reasoning.opened_by_prompt)
    for name, said, tokens, tools in recitals(family, slips=True):
        got = rescued(sent(tokens, tools=tools), opens_reasoning=["*"] * opens)
        calls = tuple(Part.call("", call, json.dumps(arguments)) for call, arguments in got.calls)
        choice = Choice.of(text=got.text, reasoning=got.reasoning, calls=calls, finish=got.finish)
        assert {one.rule for one in compare_recital(said, 10**6, choice)} <= {"reading-differs"}, name


@each_family
def test_a_cut_inside_a_call_gives_no_call_and_loses_no_text(family):
    for name, said, tokens, tools in recitals(family):
        if name not in ("call-after-text", "calls-parallel"):
            continue
        for number, step in share_of(enumerate(said.steps[:-1]), family.name + name, 2):
            if step.call is None or step.call != said.steps[number + 1].call:
                continue
            so_far = "".join(tokens[: number + 1])
            for finish in ("length", "stop"):
                capture = sent(list(filter(None, tokens[: number + 1])), tools=tools, finish=finish)
                got = read(repair(capture, mode="rescue")[0])
                whole = expected(said.reply).calls[: sum(one.ends_arguments for one in said.steps[: number + 1])]
                assert got.calls == whole[: len(got.calls)], (name, so_far)
                if finish == "length":
                    assert (len(got.calls) <= step.call, got.finish) == (True, "length"), (name, so_far)
                    assert got.text.endswith(tokens[number]), (name, so_far)


def nested(text: str) -> str:
    call = f'<tool_call>\n<invoke name="f">{text}</invoke>\n</tool_call>'
    return call.replace("<", "]<]minimax[>[<")


LISTS = {"type": "object", "properties": {"a": {"type": "array", "items": {"type": "string"}}, "b": {"type": "object"}}}


@pytest.mark.parametrize(
    ("elements", "arguments"),
    [
        ("<a><item>1</item><item> x\n</item></a>", {"a": ["1", " x\n"]}),
        ("<a></a><b></b>", {"a": [], "b": {}}),
        ("<item>1</item>", {"item": 1}),
        ("<a>1</b>", None),
        ("<b>1</b><b>2</b>", None),
        ("<b><item>1</item><c>2</c></b>", None),
        pytest.param("<b>" * 2000 + "</b>" * 2000, None, id="too deep"),
    ],
)
def test_nested_elements_are_read_by_the_schema_or_not_at_all(elements, arguments):
    got = rescued(sent(nested(elements), tools={"f": LISTS}))
    assert (got.calls, got.text) == (([("f", arguments)], "") if arguments else ([], nested(elements)))
