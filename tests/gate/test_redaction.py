"""The gate and the proxy share one redactor. The gate's is wider, since all that it sees is the user's settings."""

import base64
import shlex

import pytest

from wirelint.gate import Target, parse_url
from wirelint.validator import Request
from wirelint.validator.privacy.redactor import Redactor

KEY = "sk-ab/cd+0123456789"
URL = parse_url("http://127.0.0.1:1")


@pytest.mark.parametrize("redactor", [Target(URL, KEY).redactor, Redactor([("Authorization", f"Bearer {KEY}")])])
@pytest.mark.parametrize("echo", [KEY, r"sk-ab\/cd+0123456789", "sk-ab%2Fcd%2B0123456789", f"{KEY[:14]}…"])
def test_a_key_is_hidden_escaped_or_shortened(redactor, echo):
    assert redactor.hide_in_text(f"Bad key {echo}").removesuffix("…") == "Bad key [redacted]"


def test_a_placeholder_key_is_hidden_in_an_error_and_left_in_a_reply():
    redactor = Target(URL, "none").redactor
    assert redactor.hide_in_reply(b"Bad key none", 401) == b"Bad key [redacted]"
    assert redactor.hide_in_reply(b"There is none", 200) == b"There is none"


def test_a_curl_line_keeps_each_header_and_shows_only_harmless_values():
    headers = {"X-Team": "blue", "X-Token": "abc", "X-Tenant": "t0" * 10, "X-Copy": KEY}
    headers |= {"Anthropic-Beta": "interleaved-thinking-2025-05-14", "User-Agent": f"me {KEY}"}
    words = shlex.split(
        Target(URL.with_query({"api-version": "1", "code": "abc"}), KEY, headers=headers).curl(Request(path="/a"))
    )
    assert [word for word in words if word.startswith(("x-", "http", "anthropic", "user"))] == [
        "http://127.0.0.1:1/a?api-version=1&code=REDACTED",
        *(f"x-{name}: [redacted]" for name in ("team", "token", "tenant", "copy")),
        "anthropic-beta: interleaved-thinking-2025-05-14",
        "user-agent: me [redacted]",
    ]


def test_secrets_are_found_in_every_kind_of_setting():
    headers = {
        "Authorization": f"Basic {base64.b64encode(b'me:password1').decode()}",
        "X-Team": "t" * 20,
        "X-A": "blue",
    }
    target = Target(URL.with_query(sig="signed"), headers=headers, extra_body={"vault": {"keys": ["first"]}})
    assert target.redactor.hide_in_text(f"password1 {'t' * 20} signed first blue") == "[redacted] " * 4 + "blue"


def test_any_header_is_hidden_where_the_server_repeats_it_and_left_in_a_reply():
    target = Target(URL, headers={"X-Pin": "7q2z", "X-Format": "json", "Model": "qwen3"})
    hide = target.redactor.hide_in_reply
    assert hide(b'No 7q2z in {"x-format": "json"}', 403) == b'No [redacted] in {"x-format": "[redacted]"}'
    assert hide(reply := b'{"model":"qwen3","content":"json"}', 200) == reply
    headers = {"x-format": "json", "content-type": "application/json"}
    assert target.shown_response_headers(headers) == headers | {"x-format": "[redacted]"}
