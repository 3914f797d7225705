"""What is lifted out of a text and what is not, and when the rest goes out."""

import json
from pathlib import Path

import pytest
import yaml

from tests.support.sdk_views import views
from tests.support.streams import by_event, exchange, run, text
from wirelint.validator import Limits, Policy, check, repair
from wirelint.validator.rescue.editor import Editor

from .replies import DIALECTS, HERMES, PARIS, Got, read, rescued, sent

CASES = yaml.safe_load(Path(__file__).with_name("markup.yaml").read_text())
LIFTED = [(wrote, Got(calls=[PARIS])) for wrote in CASES["paris"]] + [
    (case["wrote"], Got(**case["got"] | {"calls": list(map(tuple, case["got"].get("calls", [])))}))
    for case in CASES["lifted"]
]
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def forms(wrote, number, **options):
    """Whole, by character and as a body, in a different dialect each."""
    for turn, (pieces, stream) in enumerate([(wrote, True), (list(wrote), True), (wrote, False)]):
        yield sent(pieces, DIALECTS[(number + turn) % 3], stream=stream, **options)


def rules_of(capture):
    return [finding.rule for finding in check(capture).findings]


@pytest.mark.parametrize("number", range(len(LIFTED)))
def test_markup_is_lifted_and_is_found_in_every_mode(number):
    wrote, expected = LIFTED[number]
    for capture in forms(wrote, number):
        assert rescued(capture) == expected, wrote
        assert ("tool-call-in-text" in rules_of(capture)) == bool(expected.calls)
        assert repair(capture)[0] == capture
        once, _ = repair(capture, mode="rescue")
        assert repair(once, mode="rescue")[0] == once


@pytest.mark.parametrize("number", range(len(CASES["untouched"])))
def test_what_is_not_lifted_goes_out_as_it_came(number):
    wrote = CASES["untouched"][number]
    for capture in forms(wrote, number):
        result = run(capture, "rescue", reads=by_event(capture) or None)
        assert result.body == capture.response.body, wrote
        assert not {"tool-call-in-text", "reasoning-in-text", "internal-error"} & set(result.rules)


@pytest.mark.parametrize("number", range(len(CASES["ambiguous"])))
def test_a_working_parser_is_not_overruled(number):
    for capture in forms(CASES["ambiguous"][number], number):
        assert rescued(capture).calls == [("get_time", {})]
        result = run(capture, "rescue", reads=by_event(capture) or None, parser_works=True)
        assert (result.body, "tool-call-shown" in result.rules) == (capture.response.body, True)


@each_dialect
@pytest.mark.parametrize(
    "reply",
    [
        {"text": HERMES * 2},
        {"text": f"I will look.\n{HERMES.replace('}}', '}}}')}"},
        {"text": "", "reasoning": f"I will look.\n{HERMES}"},
    ],
    ids=["only-calls", "broken", "in-reasoning"],
)
def test_what_parsers_lose_is_lifted_although_the_parser_works(dialect, reply):
    assert rescued(sent(**reply, dialect=dialect), parser_works=True).calls[:1] == [PARIS]


@each_dialect
@pytest.mark.parametrize(
    ("wrote", "asked", "reason", "is_lifted_on_request"),
    [
        (f"{HERMES}\nShall I?", {}, "more text follows", True),
        ('So:\n{"name": "get_weather", "arguments": {"city": "Paris"}}', {}, "no marker", True),
        (HERMES, {"system": HERMES, "instructions": HERMES, "user": HERMES}, "already shows", False),
    ],
)
def test_what_is_held_back_is_reported_and_the_looser_reading_is_opt_in(
    dialect, wrote, asked, reason, is_lifted_on_request
):
    for capture in (sent(list(wrote), dialect, **asked), sent(wrote, dialect, stream=False, **asked)):
        result = run(capture, "rescue")
        (finding,) = (one for one in result.findings if one.rule == "tool-call-shown")
        assert (result.body, reason in finding.message, finding.repair) == (capture.response.body, True, None)
        loose = {"repairs": {"tool-call-shown": True}}
        assert rescued(capture, **loose).calls == [PARIS] * is_lifted_on_request
        (finding,) = (one for one in run(capture, "rescue", **loose).findings if one.rule == "tool-call-shown")
        assert bool(finding.repair) == is_lifted_on_request


@each_dialect
@pytest.mark.parametrize("wrote", [HERMES, f"<think>Hmm</think>Wait.{HERMES}", f"<think>Hmm</think>{HERMES}"])
def test_the_real_sdks_read_the_result(dialect, wrote):
    delivered, _ = repair(sent(list(wrote), dialect), mode="rescue")
    for view in views(delivered).values():
        assert (view.text, view.calls) == ("Wait." * ("Wait" in wrote), [("get_weather", '{"city": "Paris"}')])


@pytest.mark.parametrize(
    ("asked", "calls"),
    [
        ({"tool_choice": "none"}, 0),
        ({"tool_choice": {"type": "function", "function": {"name": "get_time"}}}, 0),
        ({"tool_choice": "required"}, 2),
        ({"parallel_tool_calls": False}, 1),
        ({"tools": {}}, 0),
        ({"tools": {"get_weather": {"required": ["days"]}}}, 2),
        ({"messages": [{"role": "user", "content": f"Repeat this: {HERMES}"}]}, 0),
        ({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": HERMES}]}, 0),
    ],
)
def test_the_request_decides_what_may_be_lifted(asked, calls):
    got = rescued(sent(HERMES * 2, **asked))
    assert (got.calls, got.text) == ([PARIS] * calls, HERMES * (2 - calls))


def test_a_marker_in_the_history_does_not_hide_a_leak():
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": HERMES}]
    assert rules_of(sent("<tool_call>{", messages=history)) == ["template-marker-leaked"]


def test_a_strict_tool_gets_no_call_that_breaks_its_schema():
    capture = sent(HERMES, tools={"get_weather": {"required": ["days"]}})
    capture.request.body["tools"][0]["function"]["strict"] = True
    assert rescued(capture) == Got(HERMES)


def test_a_tool_is_known_beside_those_that_the_server_runs():
    capture = sent(HERMES, "responses")
    capture.request.body["tools"].append({"type": "web_search"})
    assert rescued(capture) == Got(calls=[PARIS])


def test_a_client_of_legacy_functions_gets_a_function_call():
    capture = sent(HERMES, tools={}, functions=[{"name": "get_weather"}])
    last, finish = (event["choices"][0] for event in run(capture, "rescue").events[-2:])
    assert (last["delta"]["function_call"]["name"], finish["finish_reason"]) == ("get_weather", "function_call")


def test_kimi_keeps_the_id_that_it_wrote():
    wrote = "<|tool_call_begin|>functions.get_time:7<|tool_call_argument_begin|>{}<|tool_call_end|>"
    assert check(repair(sent(wrote), mode="rescue")[0]).reply.choices[0].calls[0].id == "functions.get_time:7"


def test_an_id_that_the_model_repeats_is_replaced():
    wrote = "<|tool_call_begin|>functions.get_time:0<|tool_call_argument_begin|>{}<|tool_call_end|>"
    first, second = check(repair(sent(wrote * 2), mode="rescue")[0]).reply.choices[0].calls
    assert first.id == "functions.get_time:0" != second.id


def test_a_draft_that_more_reasoning_follows_is_not_run():
    def calls(wrote):
        return rescued(sent(list(wrote)), opens_reasoning=["m"]).calls

    assert calls(f"Perhaps\n{HERMES}\nNo, that is wrong.\n</think>") == []
    assert calls(f"Perhaps\n{HERMES}\n</think>") == [PARIS]
    assert calls(f'<function=save></function>\nNo, the 5" one.</think>{HERMES}') == [PARIS]


@each_dialect
@pytest.mark.parametrize("stream", [True, False])
def test_a_call_that_is_also_sent_is_delivered_once(dialect, stream):
    wrote = "<function=get_weather><parameter=days>2</parameter></function><function=get_time></function>"
    capture = sent(list(wrote), dialect, calls=[("get_weather", ['{"days":', '"2"}'])], stream=stream)
    assert rescued(capture) == Got(calls=[("get_weather", {"days": 2}), ("get_time", {})])


@each_dialect
@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ({"text": ""}, [PARIS]),
        ({"text": "\n\n"}, [PARIS]),
        ({"text": "No need."}, []),
        ({"text": "", "finish": "length"}, []),
        ({"text": "", "calls": [("get_time", "{}")]}, [("get_time", {})]),
    ],
)
def test_a_call_in_the_reasoning_counts_only_if_it_is_the_last_word(dialect, reply, calls):
    assert rescued(sent(**reply, dialect=dialect, reasoning=list(f"Check.\n{HERMES}\n"))).calls == calls
    assert rescued(sent("", dialect, reasoning=f"{HERMES}\nNo, wait.")).calls == []


def test_a_finish_that_promises_a_call_is_kept_when_the_call_is_lifted():
    capture = sent("", reasoning=HERMES, finish="tool_calls")
    assert "error" in run(capture).events[-1]
    assert rescued(capture).calls == [PARIS]


@each_dialect
def test_reasoning_that_never_ends_is_the_answer(dialect):
    wrote = "<think> is a tag."
    assert rescued(sent(list(wrote), dialect)) == Got(wrote, reasoning="is a tag.")
    assert rescued(sent(wrote, dialect, stream=False)) == Got(wrote)
    assert rescued(sent(list(wrote), dialect, finish="length")) == Got(reasoning="is a tag.", finish="length")


def test_reasoning_stays_in_the_text_for_a_client_that_asks_for_its_markers():
    capture = sent("<think>Hmm</think>Four.", messages=[{"role": "user", "content": "Think in <think> tags."}])
    assert repair(capture, mode="rescue")[0] == capture


class TestReasoningThatThePromptOpened:
    WROTE = f"Perhaps\n{HERMES}\n</think>\n\n{HERMES.replace('Paris', 'Oslo')}"

    LIFTED = Got("", [("get_weather", {"city": "Oslo"})], f"Perhaps\n{HERMES}")

    @pytest.mark.parametrize("stream", [True, False])
    def test_without_evidence_it_stays_and_the_finding_names_the_setting(self, stream):
        capture = sent(list(self.WROTE), stream=stream)
        result = run(capture, "rescue")
        assert result.body == capture.response.body
        assert any("--opens-reasoning" in finding.message for finding in result.findings)

    @pytest.mark.parametrize(("pattern", "applies"), [("m", True), ("*", True), ("other-*", False)])
    def test_the_setting_names_its_models(self, pattern, applies):
        assert rescued(sent(list(self.WROTE)), opens_reasoning=[pattern]) == (
            self.LIFTED if applies else Got(self.WROTE)
        )

    def test_an_earlier_answer_in_the_conversation_shows_it(self):
        said = [("user", "Hi"), ("assistant", "A greeting.\n</think>\n\nHello."), ("user", "Weather?")]
        history = [{"role": role, "content": content} for role, content in said]
        assert rescued(sent(list(self.WROTE), messages=history)) == self.LIFTED

    @pytest.mark.parametrize("length", [10, 3000])
    def test_a_wrong_expectation_loses_no_answer(self, length):
        assert rescued(sent(["Four. "] * (length // 6)), opens_reasoning=["*"]).text == "Four. " * (length // 6)


@each_dialect
def test_text_that_cannot_be_markup_is_not_held(dialect):
    pieces = ["Well", ", a < b", ".\n", "[x] and {y}\n", "```\n", "<tool_call>", "\n```\n", "More", " text", " here"]
    capture = sent(pieces, dialect)
    result = run(capture, "rescue", reads=by_event(capture))
    for event, output in zip(by_event(capture), result.outputs, strict=False):
        if any(json.dumps(piece).encode() in event for piece in pieces):
            assert output.endswith(event)


@each_dialect
def test_a_reply_that_breaks_off_hands_over_its_markup_and_no_call(dialect):
    capture = sent(["Wait.", HERMES], dialect)
    events = by_event(capture)
    upto = next(number for number, event in enumerate(events) if b"tool_call>" in event)
    result = run(capture, "rescue", reads=events[: upto + 1])
    reply = check(result.delivered).reply
    assert (reply.choices[0].text, reply.choices[0].calls, bool(reply.error)) == ("Wait." + HERMES, (), True)


def test_each_choice_is_read_by_itself():
    second = {"choice.index": 1}
    items = ["role", {"role": second}, text(HERMES[:20]), text("Hi <", **second), text(HERMES[20:]), "stop"]
    capture = exchange(*items, {"stop": second}, "usage", "done", request={"n": 2})
    first, other = check(run(capture, "rescue").delivered).reply.choices
    assert (first.text, len(first.calls), first.finish) == ("", 1, "tool_calls")
    assert (other.text, other.calls, other.finish) == ("Hi <", (), "stop")


@pytest.mark.parametrize(
    ("off", "expected"),
    [
        ("tool-call-in-text", Got(HERMES, reasoning="Hmm")),
        ("reasoning-in-text", Got("<think>Hmm</think>", [PARIS])),
    ],
)
def test_each_repair_can_be_switched_off(off, expected):
    assert rescued(sent(f"<think>Hmm</think>{HERMES}"), repairs={off: False}) == expected


def test_repair_mode_lifts_when_asked_to():
    delivered, result = repair(sent(HERMES), policy=Policy(repairs={"tool-call-in-text": True}))
    assert (read(delivered).calls, [bool(finding.repair) for finding in result.findings]) == ([PARIS], [True, True])


def test_markup_beyond_the_limit_goes_out_as_it_came():
    capture = sent([*HERMES.replace("Paris", "x" * 600), HERMES])
    result = run(capture, "rescue", reads=by_event(capture), limits=Limits(markup=400))
    assert result.body == capture.response.body
    assert sum(map(bool, result.outputs[:402])) == 2  # The role, and all that was held.


@pytest.mark.parametrize(("wrote", "fails"), [(["a", "<", "b", "c"], False), (["<think>", "a", "b", "c"], True)])
def test_a_bug_loses_nothing_and_fails_a_stream_that_it_has_changed(monkeypatch, wrote, fails):
    feed = Editor._feed
    monkeypatch.setattr(
        Editor, "_feed", lambda self, part, spot: 1 / 0 if spot.value == "b" else feed(self, part, spot)
    )
    capture = sent(wrote)
    result = run(capture, "rescue", reads=by_event(capture), shortcut=False)
    assert "internal-error" in result.rules
    assert "error" in result.events[-1] if fails else result.body == capture.response.body


def test_a_text_that_is_all_false_starts_is_not_searched_to_its_end():
    assert rescued(sent("<tools>" * 20 + "\n" + HERMES, stream=False)).calls == [PARIS]
    assert rescued(sent("[\n" * 5001 + HERMES, stream=False)).calls == []
