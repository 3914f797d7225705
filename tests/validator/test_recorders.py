"""HAR files and cassettes."""

import base64
import gzip
import json

import pytest
import yaml

from tests.support.streams import exchange
from wirelint.validator import CaptureError, End, check, read_captures
from wirelint.validator.captures.readers import read_file

KEY = "sk-0123456789abcdef"
URL = f"https://me:password@example.test/openai/v1/chat/completions?api-key={KEY}"
LIMITED = exchange("call", "called", request={"max_tokens": 3})
REQUEST, BODY = json.dumps(LIMITED.request.body), LIMITED.response.body
PACKED = base64.b64encode(gzip.compress(BODY)).decode()
STREAM = {"Content-Type": ["text/event-stream"], "Set-Cookie": [f"session={KEY}"], "Content-Encoding": ["gzip"]}


def har(content, *, entry=None, **response):
    headers = [{"name": name, "value": values[0]} for name, values in STREAM.items()]
    request = {"method": "POST", "url": URL, "postData": {"text": REQUEST}}
    request["headers"] = [{"name": "Authorization", "value": f"Bearer {KEY}"}]
    response = {"status": 200, "headers": headers, "content": content} | response
    return json.dumps({"log": {"entries": [{"request": request, "response": response, **(entry or {})}]}}, indent=1)


def cassette(response, key="interactions", **request):
    request = {"method": "post", "uri": URL, "body": REQUEST, "headers": {"authorization": [KEY]}} | request
    return {key: [{"request": request, "response": {"status": {"code": 200}, "headers": STREAM} | response}]}


def paired(document):
    [interaction] = document["interactions"]
    return {"requests": [interaction["request"]], "responses": [interaction["response"]]}


FORMS = {
    "har": har({"text": BODY.decode()}),
    "har in base64": har({"text": PACKED, "encoding": "base64"}),
    "har with events": har(
        {"size": 0},
        entry={"_eventSourceMessages": [{"data": line[6:].decode()} for line in BODY.split(b"\n\n")]},
    ),
    "vcrpy": yaml.dump(cassette({"body": {"string": BODY.decode()}})),
    "vcrpy, compressed": yaml.dump(cassette({"body": {"string": gzip.compress(BODY)}}, body=REQUEST.encode())),
    "vcrpy as json": json.dumps(cassette({"body": {"string": BODY.decode()}})),
    "vcrpy with httpx": yaml.dump(cassette({"status": None, "status_code": 200, "content": BODY.decode()})),
    "python's tags": yaml.dump(cassette({"body": {"string": BODY}, "version": (1, 1), "kind": range(2)})),
    "parsed request": yaml.dump(cassette({"body": {"string": BODY}}, body=None, parsed_body=LIMITED.request.body)),
    "two lists": yaml.dump(paired(cassette({"body": {"string": BODY}}))),
    "betamax": json.dumps(cassette({"body": {"base64_string": PACKED}}, "http_interactions", body={"string": REQUEST})),
    "ruby": yaml.dump(cassette({"body": {"string": BODY}}, "http_interactions")).replace("!!binary", "!binary"),
    "go": "---\nversion: 2\n" + yaml.dump(cassette({"status": "200 OK", "code": 200, "body": BODY.decode()})),
    "in a code block": f"```yaml\n{yaml.dump(cassette({'body': {'string': BODY}}))}\n```\n",
    "without headers": yaml.dump(cassette({"body": {"string": BODY}, "headers": {"x-other": ["1"]}})),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_exchange_is_read_with_its_request_and_without_credentials(form):
    [capture] = read_captures(FORMS[form].encode())
    assert [finding.rule for finding in check(capture).findings] == ["finish-at-limit"]
    assert capture.request.path.startswith("/openai/v1/chat/completions")
    assert (KEY.encode() in capture.to_line(), b"password" in capture.to_line()) == (False, False)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (har({"size": 900}), "does not hold the response's body"),
        (har({"size": 0}, status=0), "carries no reply"),
        (yaml.dump(cassette({"body": {"string": ""}})), "does not hold the response's body"),
        (yaml.dump(cassette({"body": {"string": b"\x1b\xff\xfe"}, "headers": {"content-encoding": "br"}})), "'br'"),
    ],
)
def test_a_body_that_the_recorder_lost_is_not_blamed_on_the_server(text, reason):
    result = check(read_captures(text.encode())[0])
    assert (reason in result.unchecked, result.findings) == (True, ())


@pytest.mark.parametrize(
    ("error", "end"), [("net::ERR_ABORTED", End.CLIENT_LEFT), ("net::ERR_INCOMPLETE_CHUNKED_ENCODING", End.CUT)]
)
def test_a_har_file_says_who_ended_the_exchange(error, end):
    assert read_captures(har({"text": BODY.decode()}, _error=error).encode())[0].response.end is end


def test_a_body_that_the_browser_shortened_is_an_excerpt():
    def rules(size):
        [capture] = read_captures(har({"text": BODY[:500].decode(), "size": size}).encode())
        return [finding.rule for finding in check(capture).findings]

    assert (rules(500), rules(2**21)) == (["stream-truncated"], [])


def test_a_damaged_entry_is_named_and_the_rest_are_read():
    document = cassette({"body": {"string": BODY}})
    document["interactions"].insert(0, {"request": {}})
    file = read_file(yaml.dump(document).encode(), "tape")
    assert [damage.message for damage in file.damage] == ["tape#1: the entry lacks its request or its response"]
    assert [capture.name for capture in file.captures] == ["tape#2"]


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("interactions:\n- a: [1\n", "input:3: the cassette is not valid YAML"),
        ("interactions: " + "[" * 100_000, "nest"),
        ("interactions: &a0 [1]\n" + ALIASES, "aliases expand too far"),
        ("interactions: &a [*a]", "holds itself"),
        ("interactions: [!!int x]", "cannot be read"),
        (FORMS["har"][:-50], "damaged or cut short"),
    ],
)
def test_a_broken_or_hostile_file_is_refused(text, cause):
    with pytest.raises(CaptureError, match=cause):
        read_captures(text.encode())


def test_no_tag_in_a_cassette_runs_code(tmp_path):
    text = f"x: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']\n" + FORMS["vcrpy"]
    assert (len(read_captures(text.encode())), list(tmp_path.iterdir())) == (1, [])


def mock(**then):
    when = {"path": "/v1/chat/completions", "method": "POST", "body": REQUEST}
    when["header"] = [{"name": "authorization", "value": f"Bearer {KEY}"}]
    return {
        "when": when,
        "then": {"status": 200, "header": [{"name": "content-type", "value": "text/event-stream"}]} | then,
    }


def test_each_document_of_an_httpmock_recording_is_an_exchange():
    echo = {"status": 401, "header": [], "json_body": {"error": {"message": f"Bad key {KEY}"}}}
    documents = [mock(body=BODY.decode()), mock(body_base64=PACKED), mock(**echo), mock(body_from_file="reply.txt")]
    plain, packed, refused, elsewhere = read_captures(yaml.dump_all(documents, sort_keys=False).encode())
    assert [finding.rule for finding in check(plain).findings] == ["finish-at-limit"]
    assert (plain.response.body, packed.response.body, packed.request.body) == (BODY, BODY, LIMITED.request.body)
    assert (refused.response.status, KEY.encode() in refused.response.body) == (401, False)
    assert "does not hold" in elsewhere.extra["unchecked"]


@pytest.mark.parametrize(
    ("content", "coding"),
    [
        ({"text": base64.b64encode(b"\x8b\x05\x80" + BODY + b"\x03").decode(), "encoding": "base64"}, "br"),
        ({"text": base64.b64encode(b"\x28\xb5\x2f\xfd" + BODY).decode(), "encoding": "base64"}, None),
        ({"text": gzip.compress(BODY).decode("latin-1")}, "gzip"),
        ({"text": gzip.compress(BODY).decode(errors="replace")}, None),
        ({"text": PACKED}, "gzip"),
    ],
)
def test_a_body_that_is_still_compressed_is_not_checked(content, coding):
    headers = [{"name": "Content-Encoding", "value": coding}] if coding else []
    [capture] = read_captures(har(content, headers=headers).encode())
    assert capture.extra["unchecked"].startswith("the body was saved")


def record(**response):
    return json.dumps({"request": {"method": "POST", "body": {}}, "response": response}, indent=2).encode()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"900:4:type;4:http;8:response;%d:%s,}" % (len(BODY), BODY), "mitmproxy flow"),
        (b"\xd4\xc3\xb2\xa1\x02\0\x04\0\n" + BODY, "packet capture"),
        (b"PK\x03\x04\n" + BODY, "zip archive"),
        (record(body=[{"__type__": "a.Chunk", "__data__": {"choices": []}}], is_streaming=True), "llama-stack"),
        (record(body={"__type__": "a.Completion", "__data__": {"choices": []}}), "llama-stack"),
        (record(status=200, jsonBody={"choices": []}), "WireMock"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_would_be_misread_is_refused_by_name(data, name):
    with pytest.raises(CaptureError, match=name):
        read_captures(data)


@pytest.mark.parametrize("status", ["429", 429.0])
def test_a_status_may_be_saved_as_a_string_or_a_float(status):
    documents = har({"text": "Slow down"}, status=status), yaml.safe_dump(mock(status=status, body="Slow down"))
    assert [one.response.status for text in documents for one in read_captures(text.encode())] == [429, 429]


@pytest.mark.parametrize("name", ["Chat", " CHAT", "openai"])
def test_a_captures_dialect_may_be_in_any_case_or_be_left_to_its_route(name):
    stored = exchange("hello", "stop").to_json() | {"dialect": name}
    stored["request"]["path"] = "/v1/chat/completions" * (name == "openai")
    result = check(read_captures(json.dumps(stored).encode())[0])
    assert (result.dialect, bool(result.findings)) == ("chat", True)
