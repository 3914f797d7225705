"""Which capture answers a request."""

import json
from dataclasses import replace

import pytest

from tests.support.streams import exchange, named
from wirelint.proxy.replay import Library, Schedule
from wirelint.validator import Capture, CaptureError, Request, Response
from wirelint.validator.faults import faults_named

CHAT = "/v1/chat/completions"


def saying(name, prompt, *items, **request):
    return named(name, exchange(*items or ["sound"], request={"messages": [{"content": prompt}], **request}))


def ask(library, prompt="other", name=None, path=CHAT, **body):
    body = {"model": "m", "stream": True, "messages": [{"content": prompt}]} | body
    return library.answer(Request("POST", path, body), name)


def body_of(answer):
    return json.loads(b"".join(piece for _, piece in answer.playback.pieces))


def test_the_same_body_beats_the_same_conversation_which_beats_the_rest():
    captures = [saying("a", "one"), saying("b", "two", seed=1), saying("c", "two", seed=2)]
    library = Library(captures)
    assert [library.answer(captures[2].request).name for _ in range(2)] == ["c", "c"]
    assert ask(Library(captures), "two").name == "b"


def test_equal_captures_take_turns_and_start_over():
    library = Library([saying(name, "same") for name in "abc"])
    assert [ask(library).name for _ in range(4)] == list("abca")


def test_a_stream_and_a_body_each_go_to_the_request_that_asks_for_one():
    library = Library([saying("stream", "one"), saying("body", "two", "body")])
    assert ask(library, "one", stream=False).name == "body"
    assert ask(library, "two").name == "stream"


def test_a_capture_of_the_other_form_is_the_last_resort_and_is_remarked_on():
    answer = ask(Library([saying("stream", "one")]), stream=False)
    assert answer.name == "stream"
    assert 'recorded with "stream"' in answer.remarks[1]


def test_the_model_or_the_header_names_a_capture():
    library = Library([saying("a", "one"), saying("b", "two")], exact=True)
    assert ask(library, "one", model="b").name == "b"
    assert ask(library, "two", name="a").name == "a"
    assert 'named "c"' in body_of(ask(library, name="c"))["error"]["message"]


def test_exact_says_how_the_nearest_capture_differs():
    capture = saying("a", "one")
    answer = Library([capture], exact=True).answer(replace(capture.request, body=capture.request.body | {"seed": 3}))
    assert answer.playback.status == 404
    assert body_of(answer)["error"]["message"].endswith('"a" differs in "seed"')


@pytest.mark.parametrize("path", ["/chat/completions", "/openai/deployments/x/chat/completions/"])
def test_any_prefix_will_do(path):
    assert ask(Library([saying("a", "one")]), path=path).name == "a"


def test_a_route_without_captures_gets_an_error_in_its_own_dialect():
    answer = ask(Library([saying("a", "one")]), path="/v1/messages")
    assert (answer.playback.status, body_of(answer)["type"]) == (404, "error")


def test_a_bare_file_is_routed_by_its_bytes():
    bare = Capture("bare", Request(), Response(body=exchange("sound", dialect="messages").response.body))
    answer = ask(Library([saying("a", "one"), bare]), path="/v1/messages")
    assert (answer.name, answer.playback.headers) == ("bare", {"content-type": "text/event-stream"})


def test_models_are_listed_unless_a_listing_was_recorded():
    listing = Request("GET", "/v1/models")
    assert [model["id"] for model in body_of(Library([saying("a", "one")]).answer(listing))["data"]] == ["m", "a"]
    recorded = Capture("models", listing, Response(body=b"{}"))
    assert Library([recorded]).answer(Request("GET", "/models")).name == "models"


def test_a_status_that_cannot_be_sent_is_refused_at_the_start():
    with pytest.raises(CaptureError, match="7 is not an HTTP status"):
        Library([exchange("sound", status=7)])


def agents_request(run, turn):
    """As Codex's: its ids, its date and its metadata are new on each run."""
    call = {"type": "function_call", "call_id": f"call_{run}", "name": "shell", "arguments": '{"cmd": "ls"}'}
    result = {"type": "function_call_output", "call_id": f"call_{run}", "output": f"Chunk {run}: a.txt"}
    asks = [{"id": f"msg_{run}", "role": "user", "content": text} for text in (f"Today is {run}.", "List the files.")]
    body = {"input": asks + [{"type": "reasoning"}, call, result] * (turn - 1), "prompt_cache_key": run}
    return Request("POST", "/v1/responses", body | {"stream": True, "tools": [{"type": "function", "name": "shell"}]})


def agents_session(**turns):
    sound = exchange("sound", dialect="responses")
    return [replace(sound, name=name, request=agents_request("old", turn)) for name, turn in turns.items()]


def test_an_agents_session_plays_again_whatever_comes_between():
    library = Library(agents_session(first=1, refused=2, second=2, third=3))
    title = Request("POST", "/v1/responses", {"stream": True, "input": "List the files."})
    names = []
    for turn in (1, 1, 2, 2, 3):  # The first run is given up after one turn.
        library.answer(title)
        names.append(library.answer(agents_request("new", turn)).name)
    assert names == ["first", "first", "refused", "second", "third"]


def test_requests_that_fit_no_turn_still_get_the_captures_in_order():
    library, other = Library(agents_session(first=1, second=2)), Request("POST", "/v1/responses", {"stream": True})
    assert [library.answer(other).name for _ in range(3)] == ["first", "second", "first"]


def test_a_capture_with_more_choices_than_were_asked_for_is_not_served():
    both = saying("both", "one", "sound", {"text": {"choice.index": 1}}, n=2)
    assert [ask(Library([both, saying("single", "two")]), "one", **n).name for n in ({}, {"n": 2})] == [
        "single",
        "both",
    ]
    assert "more choices than the 1 asked for" in body_of(ask(Library([both]), "one"))["error"]["message"]
    assert ask(Library([both]), name="both").name == "both"


@pytest.mark.parametrize(
    ("schedule", "struck"),
    [
        (Schedule(), [True, True, True, True]),
        (Schedule(once=True), [True, False, False, False]),
        (Schedule(turn=2), [False, True, True, False]),
        (Schedule(once=True, turn=2), [False, True, False, False]),
    ],
)
def test_when_a_fault_strikes(schedule, struck):
    library = Library(agents_session(a=1, b=2, c=3), faults_named(["stream-truncated"]), schedule=schedule)
    answers = [library.answer(agents_request("new", turn)) for turn in (1, 2, 2, 3)]
    assert [b"response.completed" not in answer.playback.pieces[-1][1] for answer in answers] == struck


def test_a_fault_for_a_turn_that_was_not_recorded_is_refused_at_the_start():
    with pytest.raises(CaptureError, match="replies on turn 3"):
        Library(agents_session(a=1, b=2), faults_named(["stream-truncated"]), schedule=Schedule(turn=3))
