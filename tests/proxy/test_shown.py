"""Calls that a model only shows, and text and values that must stay what they were. The labels are a model's."""

# ruff: noqa: E501, RUF001
# A case is easiest to read on one line.

import html
import json

import pytest

from tests.support.shown import deliveries
from tests.validator.rescue.replies import Got

ARGUMENTS = {"path": "plan.md", "body": 'Ship it, "now".\nThen rest.'}
JSON = json.dumps({"name": "save", "arguments": ARGUMENTS})
HERMES = f"<tool_call>\n{JSON}\n</tool_call>"
XML = "<tool_call>\n<function=save>\n<parameter=path>\n{path}\n</parameter>\n<parameter=body>\n{body}\n</parameter>\n</function>\n</tool_call>"
QWEN = XML.format(**ARGUMENTS)
MISTRAL = f"[TOOL_CALLS]save[ARGS]{json.dumps(ARGUMENTS)}"
KIMI = f"<|tool_call_begin|>functions.save:0<|tool_call_argument_begin|>{json.dumps(ARGUMENTS)}<|tool_call_end|>"
HARMONY = f"<|channel|>commentary to=functions.save<|message|>{json.dumps(ARGUMENTS)}<|call|>"
FILLER = "A line about nothing in particular.\n" * 9000


def asking(*messages, **more):
    properties = {"path": {"type": "string"}, "body": {"type": "string"}}
    tool = {
        "type": "function",
        "function": {"name": "save", "parameters": {"type": "object", "properties": properties}},
    }
    return {"model": "m", "messages": list(messages) or [user("Go.")], "tools": [tool]} | more


def user(text):
    return {"role": "user", "content": text}


def after_call(result, **arguments):
    call = {"id": "call_1", "type": "function", "function": {"name": "save", "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "call_1", "content": result}
    return asking(user("Go."), {"role": "assistant", "content": None, "tool_calls": [call]}, answer)


def each_line(margin, text):
    return "\n".join(margin.format(number) + line for number, line in enumerate(text.split("\n"), 98))


STAYS = {
    "french": (asking(), f"{HERMES}\nDois-je continuer ?"),
    "arabic": (asking(), f"{QWEN}\nهذا مجرد مثال."),
    "korean": (asking(), f"형식: {MISTRAL} 입니다"),
    "hindi": (asking(), f"{KIMI}\nक्या मैं इसे चलाऊँ?"),
    "one-emoji": (asking(), f"{HERMES} 🤔"),
    "prose-between": (asking(), f"{HERMES}\nou\n{QWEN}"),
    "invented-result": (asking(), f"{HERMES}\n<tool_response>saved</tool_response>"),
    "unmarked-after-prose": (asking(), f"Zum Beispiel\n{JSON}"),
    "unmarked-before-prose": (asking(), f"{JSON}\nZum Beispiel"),
    "pythonic-after-prose": (asking(), "Try\n[save(path='a', body='b')]"),
    "format": (asking(response_format={"type": "json_object"}), JSON),
    "in-the-question": (asking(user(f"Echo:\n{HERMES}")), HERMES),
    "in-the-instructions": (asking({"role": "system", "content": f"Calls look so: {QWEN}"}, user("How?")), QWEN),
    "in-an-earlier-answer": (asking(user("How?"), {"role": "assistant", "content": f"{HERMES}\nSo."}, user("Again?")), HERMES),
    "tabbed-numbers": (after_call(each_line("{:6}\t", QWEN)), f"It says:\n{QWEN}"),
    "arrowed-numbers": (after_call(each_line("{:5}→", HERMES)), f"It says:\n{HERMES}"),
    "grep": (after_call(each_line("notes.md:{}:", QWEN)), QWEN),
    "diff": (after_call(each_line("+", QWEN)), QWEN),
    "mail": (after_call(each_line("> ", QWEN)), QWEN),
    "crlf": (after_call(QWEN.replace("\n", "\r\n")), QWEN),
    "fenced": (after_call(f"```xml\n{HERMES}\n```"), HERMES),
    "escaped-twice": (after_call(json.dumps({"output": json.dumps({"text": HERMES})})), HERMES),
    "escaped-by-go": (after_call(json.dumps(HERMES).replace("<", "\\u003c").replace(">", "\\u003e")), HERMES),
    "entities": (after_call(html.escape(HERMES)), HERMES),
    "reformatted": (after_call(json.dumps({"arguments": dict(reversed(ARGUMENTS.items())), "name": "save"}, indent=4)), HERMES),
    "another-format": (after_call(QWEN), MISTRAL),
    "harmony": (after_call(f"Log: {HARMONY}"), HARMONY),
    "deep-in-a-long-file": (after_call(FILLER + HERMES + FILLER), HERMES),
    "after-many-others": (after_call(HERMES.replace("plan", "other") * 300 + HERMES), HERMES),
    "in-a-file-it-wrote": (after_call("Saved.", path="docs.md", body=f"Use:\n{HERMES}"), f"I wrote:\n{HERMES}"),
    "one-of-two": (after_call(HERMES), HERMES.replace("plan", "other") + HERMES),
    "closer-in-a-sentence": (asking(), "Cut everything up to</think> and keep the rest."),
    "closer-on-its-own-line": (asking(), "The last line is:\n</think>\nand nothing follows."),
    "analysis-as-a-name": (asking(), "analysisWindow.show()"),
    "analysis-and-final": (asking(), "analysisMode = 1; finalMode = 2"),
}  # fmt: skip
VALUES = {
    "version": "3.10",
    "zeros": "007",
    "exponent": "1e3",
    "word": "null",
    "json": '{"a":  1.50}',
    "cdata": "<a><![CDATA[1 < 2]]></a>",
    "only-cdata": "<![CDATA[x]]>",
    "entities": "&lt;b&gt; &amp;",
    "long": FILLER,
}


@pytest.mark.parametrize("name", STAYS)
async def test_it_arrives_as_it_came(name):
    for form, came, got in await deliveries(*STAYS[name]):
        assert got == came, form


@pytest.mark.parametrize("name", VALUES)
async def test_a_value_is_lifted_exactly(name):
    for form, _, got in await deliveries(asking(), XML.format(path="f", body=VALUES[name])):
        assert got == Got(calls=[("save", {"path": "f", "body": VALUES[name]})]), form


@pytest.mark.parametrize(
    "closers", ["</parameter>", "</parameter>\n</function>", "</parameter>\n</function>\n</tool_call>"]
)
async def test_a_value_that_holds_closing_tags_is_never_cut_short(closers):
    body = f"It ends with\n{closers}\nand no more."
    for form, came, got in await deliveries(asking(), XML.format(path="f", body=body)):
        assert got in (came, Got(calls=[("save", {"path": "f", "body": body})])), form


@pytest.mark.parametrize(
    "request_",
    [after_call("Failed.", **ARGUMENTS), after_call(HERMES.replace("plan", "other")), after_call(f"Saved {ARGUMENTS}")],
    ids=["made-before", "another-is-shown", "its-values-are-mentioned"],
)
async def test_a_real_call_is_still_lifted(request_):
    for form, _, got in await deliveries(request_, f"Once more.\n{HERMES}"):
        assert got.calls == [("save", ARGUMENTS)], form
