"""What is reported and what is stripped come from one list, that of the families."""

import json
from dataclasses import replace

import pytest

from wirelint.specs import families
from wirelint.validator import check, repair
from wirelint.validator.markup import formats

from .replies import DIALECTS, HERMES, rescued, sent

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
