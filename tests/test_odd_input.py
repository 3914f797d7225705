"""Input that is rare, and that must neither raise nor give a key away."""

import json

import pytest

from tests.support.streams import exchange, raw, run
from wirelint.gate import Plan, load_scenarios, parse_url
from wirelint.gate.scenarios import GateError
from wirelint.inspector.bug_report import masked
from wirelint.proxy.transport import parse_upstream
from wirelint.validator import Capture, Request, Response, read_captures

KEY = "Zq8v2Lr7Tn4Wx1Ys6Ub3Kd9"
ENTITY = "&#" + "1" * 5000


def test_a_required_scenario_cannot_be_left_out():
    with pytest.raises(GateError, match="is required, but"):
        Plan(load_scenarios(()), dialects=["chat"], require=["messages/*"])


def test_a_host_with_an_empty_label_is_refused():
    with pytest.raises(GateError, match="not valid"):
        parse_url("http://my..host/v1")


def test_a_user_name_with_a_colon_is_refused():
    with pytest.raises(ValueError, match="expected an http"):
        parse_upstream("http://a%3Ab:secret@127.0.0.1")


def test_an_error_page_may_hold_an_endless_entity():
    assert "internal-error" not in run(exchange(raw(f"<p>Down {ENTITY}</p>"), status=502)).rules


def test_a_saved_stream_may_hold_an_endless_entity():
    (capture,) = read_captures(f"data: {{&quot;choices&quot;: {ENTITY}\n\ndata: [DONE]\n\n".encode())
    assert capture.response.body.endswith(b"[DONE]\n\n")


@pytest.mark.parametrize(("query", "header"), [(f"?key={KEY}", "Accept: */*"), ("", f"X-AUTH-TOKEN: {KEY}")])
def test_a_key_in_a_curl_trace_is_hidden_where_the_server_echoes_it(query, header):
    error = json.dumps({"error": {"message": f"No such key: {KEY}"}})
    trace = f"> POST /v1/chat/completions{query} HTTP/1.1\n> {header}\n>\n< HTTP/1.1 401 No\n<\n{error}\n"
    (capture,) = read_captures(trace.encode())
    assert (b"No such key" in capture.response.body, KEY.encode() in capture.to_line()) == (True, False)


def test_a_masked_exchange_does_not_name_the_upstream():
    problem = "cannot reach the upstream at http://inside.example"
    capture = Capture("a", Request("GET", "/v1/models"), Response(None, problem=problem), extra={"unchecked": problem})
    assert b"inside.example" not in masked(capture, None).to_line()
