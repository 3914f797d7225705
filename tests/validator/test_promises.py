"""The product's promises, over generated replies, faults and byte splits."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st

from tests.support.client import ApiError, receive
from tests.support.replies import SCRIPTS, UNKNOWN
from tests.support.streams import cut_at, run
from wirelint.validator import Checker, End, Level, Mode, check, rules
from wirelint.validator.faults import FAILURES, FAULTS, Effect

pytestmark = pytest.mark.parametrize("dialect", SCRIPTS)
many = settings(max_examples=max(settings().max_examples, 50))
splits = st.lists(st.integers(0, 10_000), max_size=12)


@st.composite
def repairs(draw) -> dict[str, bool]:
    """The default repairs, or any others."""
    random = draw(st.randoms(use_true_random=True))
    share = random.choice([None, 0.5, 0.9])
    return {rule.id: random.random() < share for rule in rules().values() if rule.repair and share}


def inject(data, script, effects, most=3) -> list:
    """Apply up to `most` faults that have a place in the reply."""
    candidates = [f for f in FAULTS.values() if f.effect in effects and script.wire.dialect in (f.dialects or SCRIPTS)]
    random = data.draw(st.randoms(use_true_random=True))
    random.shuffle(candidates)
    wanted, applied = random.randint(1, most), []
    for fault in candidates:
        if len(applied) < wanted and fault.inject(script.wire):
            applied.append(fault)
    note(f"faults: {[fault.name for fault in applied]}")
    assume(applied)
    return applied


def faulty(data, dialect):
    script = data.draw(SCRIPTS[dialect])
    inject(data, script, list(Effect))
    return script.capture


def meaning(choices):
    """Arguments are compared as values where they are whole."""
    for said in choices:
        for call in said.calls:
            with suppress(ValueError):
                call[1] = json.dumps(json.loads(call[1]))
    return choices


@many
@given(st.data(), st.sampled_from([b"\n", b"\r\n", b"\r"]), splits)
def test_a_sound_reply_has_no_finding_and_passes_byte_for_byte(dialect, data, newline, points):
    script = data.draw(SCRIPTS[dialect])
    assert receive(script.capture) == script.choices
    script.wire.reframe = lambda frame: frame.replace(b"\n", newline)
    capture = script.capture
    for mode in ("report", "repair", "strict", "rescue"):
        result = run(capture, mode, reads=cut_at(capture.response.body, points))
        assert result.rules == []
        assert result.delivered == capture


@given(st.data(), splits)
def test_report_mode_changes_no_byte_and_finds_what_repair_mode_finds(dialect, data, points):
    capture = faulty(data, dialect)
    reads = cut_at(capture.response.body, points)
    result = run(capture, "report", reads=reads)
    assert result.outputs == [*reads, b""]
    assert result.delivered == capture
    assert result.findings == run(capture).findings


@many
@given(st.data())
def test_one_fault_gives_one_finding_and_its_repair_restores_the_reply(dialect, data):
    script = data.draw(SCRIPTS[dialect])
    (fault,) = inject(data, script, [Effect.RESTORED, Effect.TRUNCATED, Effect.FAILED], most=1)
    result = run(script.capture)
    assert result.rules == [fault.rule]
    if fault.effect is not Effect.FAILED:
        assert meaning(receive(result.delivered)) == meaning(script.choices)


@many
@given(st.data())
def test_several_faults_give_the_right_reply_or_an_error(dialect, data):
    """Together, faults can leave nothing on the wire that tells one reading from another."""
    script = data.draw(SCRIPTS[dialect])
    inject(data, script, [Effect.RESTORED, Effect.TRUNCATED])
    result = run(script.capture)
    with suppress(ApiError):
        assert meaning(receive(result.delivered)) == meaning(script.choices)
        assert json.dumps(UNKNOWN["x_vendor"]["kept"][1], ensure_ascii=False).encode() in result.body


@many
@given(st.data(), st.sampled_from(["repair", "strict"]))
def test_a_failure_never_becomes_a_success(dialect, data, mode):
    script = data.draw(SCRIPTS[dialect])
    if data.draw(st.booleans()):
        inject(data, script, [Effect.RESTORED], most=2)
    inject(data, script, [Effect.FAILED], most=1)
    result = run(script.capture, mode)
    if mode == "repair":
        with pytest.raises(ApiError):
            receive(result.delivered)
    else:
        assert result.delivered.response.status >= 400 or b'"error"' in result.body.splitlines()[-2]


@many
@given(st.data(), st.sampled_from([End.CLEAN, End.CUT, End.OPEN]))
def test_a_reply_cut_at_any_byte_is_an_error_or_whole(dialect, data, end):
    script = data.draw(SCRIPTS[dialect])
    response = script.capture.response
    body = response.body[: data.draw(st.integers(0, len(response.body)))]
    result = run(replace(script.capture, response=replace(response, body=body, end=end)))
    with suppress(ApiError):
        assert receive(result.delivered) == script.choices


@many
@given(st.data(), repairs())
def test_repair_converges(dialect, data, repairs):
    once = run(faulty(data, dialect), repairs=repairs)
    twice = run(once.delivered, repairs=repairs)
    assert [finding for finding in twice.findings if finding.repair] == []
    assert twice.delivered == once.delivered


@many
@given(st.data(), splits, st.sampled_from(["repair", "strict"]), repairs())
def test_splits_and_the_fast_path_do_not_matter(dialect, data, points, mode, repairs):
    capture = faulty(data, dialect)
    body = capture.response.body
    whole = run(capture, mode, shortcut=False, repairs=repairs)
    for reads in ([body], cut_at(body, points), cut_at(body, range(0, len(body), 7))):
        result = run(capture, mode, reads=reads, repairs=repairs)
        assert (result.findings, result.delivered) == (whole.findings, whole.delivered)


@given(st.data())
def test_text_is_not_delayed(dialect, data):
    script = data.draw(SCRIPTS[dialect])
    assume(script.wire.is_stream and len(script.choices) == 1)
    names = {fault.name for fault in inject(data, script, [Effect.RESTORED], most=2)}
    assume(not names & {"separator-missing", "character-split"})
    frames = script.wire.frames()
    outputs = run(script.capture, reads=frames).outputs
    for event, output in zip(script.wire.events, outputs, strict=False):
        for text in texts_in(event) if isinstance(event, dict) and "data-after-done" not in names else ():
            assert json.dumps(text, ensure_ascii=False).encode() in output


def texts_in(event):
    deltas = [part.get("delta") or {} for part in event.get("choices") or ()]
    found = [delta.get(key) for delta in deltas for key in ("content", "reasoning_content")]
    if event.get("type") in ("response.output_text.delta", "content_block_delta"):
        found.append(event["delta"].get("text") if isinstance(event["delta"], dict) else event["delta"])
    return [text for text in found if text and isinstance(text, str)]


@many
@given(st.data(), repairs())
def test_every_repair_is_a_finding_and_every_reported_repair_was_made(dialect, data, repairs):
    capture = faulty(data, dialect)
    result = run(capture, repairs=repairs)
    assert "internal-error" not in result.rules
    assert (result.delivered != capture) == any(finding.repair for finding in result.findings)
    untouched = run(capture, repairs={"*": False})
    assert untouched.delivered == capture
    assert not any(finding.repair for finding in untouched.findings)


@given(st.data())
def test_strict_mode_fails_exactly_the_replies_with_an_error(dialect, data):
    capture = faulty(data, dialect)
    result = run(capture, "strict")
    errors = [finding.rule for finding in result.findings if finding.level is Level.ERROR]
    if errors:
        (named,) = set(re.findall(r'"wirelint: .*? \[([a-z0-9-]+)\]"', result.body.decode(errors="replace")))
        assert named in errors or any(named in rules()[cause].explains for cause in result.rules)
    else:
        assert result.delivered == capture


def faults_found(capture, mode):
    return sorted((f.rule, f.level, f.message, f.event, f.count) for f in run(capture, mode).findings)


@given(st.data())
def test_the_faults_found_are_the_same_in_report_repair_and_rescue_mode(dialect, data):
    capture = faulty(data, dialect)
    assert faults_found(capture, "report") == faults_found(capture, "repair") == faults_found(capture, "rescue")


def early_failure(capture, reads):
    """As the proxy asks: it stops reading once there is output that is more than an ending, or the response is over."""
    checker = Checker(capture.dialect, capture.request.body, mode=Mode.RESCUE)
    checker.start(capture.response.status, capture.response.headers)
    for data in reads:
        if checker.is_empty_so_far or not (checker.has_output or checker.end):
            checker.feed(data)
    checker.close(capture.response.end)
    return checker.early_failure


@many
@given(st.data(), splits, st.sampled_from(list(FAILURES)), st.integers(0, 4))
def test_retries_are_the_same_at_any_split(dialect, data, points, failure, kept):
    script = data.draw(SCRIPTS[dialect])
    wire = script.wire
    if data.draw(st.booleans()):
        inject(data, script, list(Effect), most=2)
    else:
        FAILURES[failure](wire)
        del wire.events[kept:-1]
        wire.status = data.draw(st.sampled_from([wire.status, 200]))
    capture, body = script.capture, script.capture.response.body
    whole = early_failure(capture, [body])
    assert (
        early_failure(capture, cut_at(body, points)) == early_failure(capture, cut_at(body, range(len(body)))) == whole
    )
    assert not (whole and any(part.text for choice in check(capture).reply.choices for part in choice.parts))
