"""What is reported and what is stripped come from one list, that of the families."""

import json
from dataclasses import replace
from itertools import cycle

import pytest

from wirelint.specs import families
from wirelint.validator import check, repair
from wirelint.validator.captures.sharing import mask
from wirelint.validator.markup import formats

from .replies import DIALECTS, HERMES, PARIS, Got, rescued, sent

TOKENS = sorted({token for family in families().values() for token in family.tokens}.difference(formats().ends))


def rules_on(text, **options):
    return [finding.rule for finding in check(sent(text, **options)).findings]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("token", formats().ends)
def test_each_end_token_is_both_reported_and_stripped(dialect, token):
    assert rules_on(f"It is Paris.{token}", dialect=dialect) == ["end-token-leaked"]
    assert rescued(sent(f"It is Paris.{token}", dialect)).text == "It is Paris."


def test_every_family_and_gemma_have_their_end_token_in_the_list():
    assert {"<end_of_turn>", *(end for family in families().values() for end in family.ends)} <= set(formats().ends)


@pytest.mark.parametrize("token", TOKENS)
def test_each_token_of_a_family_is_reported_unless_it_is_in_code(token):
    assert "template-marker-leaked" in rules_on(f"{token} and so on")
    assert rules_on(f"It writes `{token}` there.") == []


@pytest.mark.parametrize("text", ["It costs <s>9</s> 5.", "It was <s>wrong</s>", "<invoke> and </function> are tags"])
def test_html_and_xml_are_no_markers(text):
    assert (rules_on(text), rescued(sent(text)).text) == ([], text)


@pytest.mark.parametrize(
    "text",
    [
        "<|plan_begin|>Hmm<|plan_end|>Four.",
        "Four.<\uff5cacme\u2581stop\uff5c>",
        "<acme:think>Hmm</acme:think>Four.",
        "<acme_tool_call>launch</acme_tool_call>",
        '<call name="get_time"/>',
        '<acme:invoke tool="functions.get_time">',
        "[CALL]get_time[/CALL]",
        '<action>{"name": "get_weather", "with": {"city": "Paris"}}</action>',
        "<use_tool><name>get_weather</name><city>Paris</city></use_tool>",
        "<get_weather><days>many</days></get_weather>",
    ],
)
def test_unknown_markup_is_reported_by_its_shape(text):
    assert (
        rules_on(text) == [finding.rule for finding in check(mask(sent(text))).findings] == ["template-marker-leaked"]
    )
    assert rescued(sent(text)) == Got(text)
    assert rules_on(f"It writes `{text}`.") == rules_on(text, messages=[{"role": "user", "content": text}]) == []


@pytest.mark.parametrize(
    "text",
    [
        "p <|> q, f <| x |> g, f <|x|> g, <psi|phi> and <|a->1|>",
        "| a <| b |> |\n|---|---|\n|<|>|",
        "<tool>save</tool> and <action>edit</action> are listed.",
        '<button action="save">save</button> <callout>save</callout> <xsl:call-template name="save"/>',
        "<function save at 0x7f> is how Python prints it, and [call](save) is a link.",
        "[INFO] save: path=a\n<thinking>Hmm</thinking> <tool_call_id>7</tool_call_id> <call>Ann</call>",
    ],
)
def test_what_only_resembles_markup_is_quiet(text):
    assert rules_on(text) == []


def test_markup_that_stays_is_not_reported_as_repaired():
    findings = repair(sent("<think>Hmm</think>Four.<|acme_stop|>"), mode="rescue")[1].findings
    assert [(bool(finding.repair), "acme" in finding.message) for finding in findings] == [(True, False), (False, True)]


HEADERS = [
    "<|im_start|>assistant\n",
    "<|start_header_id|>assistant<|end_header_id|>\n\n",
    "<start_of_turn>model\n",
    "<|turn>model\n",
    "<|assistant|>",
    "<\uff5cAssistant\uff5c>",
    "<|im_assistant|>assistant<|im_middle|>",
    '<|open|>message role="assistant"<|sep|>',
    "]~b]ai\n",
]


@pytest.mark.parametrize(("header", "dialect"), list(zip(HEADERS, cycle(DIALECTS))))
def test_a_header_is_reported_and_removed(header, dialect):
    wrote = f"{header}Four."
    assert rescued(sent(list(wrote), dialect)) == rescued(sent(wrote, dialect, stream=False)) == Got("Four.")
    findings = repair(sent(wrote, dialect), mode="rescue")[1].findings
    assert "header" in findings[0].message
    assert all(finding.repair for finding in findings)


@pytest.mark.parametrize(
    ("wrote", "expected"),
    [
        ("\n  indented", Got("  indented")),
        (f"\n<think>Hmm</think>{HERMES}", Got(calls=[PARIS], reasoning="Hmm")),
        ("</think>Four.", Got("Four.")),
    ],
)
def test_what_follows_a_header_is_read_as_the_start(wrote, expected):
    assert rescued(sent(list(f"<|assistant|>{wrote}"))) == rescued(sent(f"<|assistant|>{wrote}")) == expected


@pytest.mark.parametrize(
    ("asked", "wrote"),
    [
        ("Hi", "A turn begins so:\n<|im_start|>assistant\n"),
        ("Hi", "<|im_start|>user\nHi"),
        ("Write a turn with <|im_start|>", "<|im_start|>assistant\nHi"),
    ],
)
def test_a_header_that_is_part_of_the_answer_stays(asked, wrote):
    assert rescued(sent(list(wrote), messages=[{"role": "user", "content": asked}])) == Got(wrote)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_rescued_body_keeps_its_null_fields(dialect):
    capture = sent(f"Wait.\n{HERMES}", dialect, stream=False)
    body = json.loads(capture.response.body) | {"service_tier": None, "x_vendor": {"region": None}}
    body["usage"]["x_cached"] = None
    for holder in (*body.get("choices", ()), *(choice["message"] for choice in body.get("choices", ()))):
        holder["x_null"] = None
    capture = replace(capture, response=replace(capture.response, body=json.dumps(body).encode()))
    delivered = repair(capture, mode="rescue")[0].response.body
    assert b"tool_call>" not in delivered
    assert nulls(body) <= nulls(json.loads(delivered))


def nulls(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return {path} if value is None else {found for key, item in inner for found in nulls(item, (*path, key))}


def test_a_marker_beside_a_call_names_both_repairs():
    text = '<think>Hm.</think><tool_call>{"name": "get_time", "arguments": {}}</tool_call>'
    found = {one.rule: one.repair for one in repair(sent(text), mode="rescue")[1].findings}
    assert found["template-marker-leaked"] == f"{found['tool-call-in-text']}; {found['reasoning-in-text']}"
