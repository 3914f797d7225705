"""The comparison of a reply with what was written: all that a correct parser may do, and what it may not."""

import pytest

from wirelint.gate.scripts import Mismatch, Span, Written, compare
from wirelint.validator.protocol import Choice, Part

PARIS = Part.call("a", "weather", '{"city": "Paris", "days": 1}')
TOKYO = Part.call("b", "weather", '{"city": "東京"}')
THOUGHT = (Span("markup", "<think>"), Span("reasoning", "\nHmm, so.\n"), Span("markup", "</think>"))


def call(index: int, of: Part, size: int | None = None) -> Span:
    return Span("call", f'<call>{{"name": "{of.name}", "arguments": {of.arguments}}}</call>'[:size], index)


def arguments(text: str) -> tuple[Part, ...]:
    return (Part.call("x", "weather", text),)


TEXT = Written((*THOUGHT, Span("text", "\n\nOne  two.")))
AROUND = Written((Span("text", "Before.\n"), call(0, PARIS), Span("text", "\nAfter.")), (PARIS,))
ONE = Written((call(0, PARIS),), (PARIS,))
TWO = Written((call(0, PARIS), Span("markup", "\n"), call(1, TOKYO)), (PARIS, TOKYO))
CUT_TEXT = Written((Span("text", "a <"),), is_cut=True)
CUT_MARKER = Written((*THOUGHT[:2], Span("markup", "</th")), is_cut=True, ends_inside_markup=True)
CUT_AFTER_MARKER = Written(THOUGHT, is_cut=True)
CUT_CALL = Written((Span("text", "On it."), call(0, PARIS, 52)), (PARIS,), is_cut=True)
CUT_SECOND = Written((call(0, PARIS), call(1, TOKYO, 50)), (PARIS, TOKYO), is_cut=True)
CUT_AFTER_CALL = Written((call(0, PARIS), Span("text", "Done")), (PARIS,), is_cut=True)


@pytest.mark.parametrize(
    ("written", "got"),
    [
        (TEXT, Choice.of("\n\nOne  two.", "\nHmm, so.\n", finish="stop")),
        (TEXT, Choice.of("One  two.", "Hmm, so.")),
        (AROUND, Choice.of("Before.After.", calls=(PARIS,), finish="tool_calls")),
        (AROUND, Choice.of("Before. After.", calls=(PARIS,), finish="stop")),
        (ONE, Choice.of("\n", calls=arguments('{"days":1.0,"city":"\\u0050aris"}'))),
        (CUT_TEXT, Choice.of("a <", finish="length")),
        (CUT_TEXT, Choice.of("a <\ufffd")),
        (CUT_MARKER, Choice.of(reasoning="Hmm, so.")),
        (CUT_MARKER, Choice.of(reasoning="Hmm, so.\n</th")),
        (CUT_CALL, Choice.of("On it.")),
        (CUT_CALL, Choice.of("On it." + CUT_CALL.spans[1].text)),
        (CUT_CALL, Choice.of("On it." + CUT_CALL.spans[1].text.removeprefix("<call>"))),
        *((CUT_CALL, Choice.of("On it.", calls=arguments(cut))) for cut in ("", "{}", '{"city":"Pa', '{"city": "Pa"}')),
        (CUT_SECOND, Choice.of(calls=(PARIS,))),
        (CUT_SECOND, Choice.of(calls=(PARIS, *arguments('{"city": "\\u6771\\u4e')))),
        (CUT_SECOND, Choice.of(CUT_SECOND.spans[1].text, calls=(PARIS,))),
        (CUT_SECOND, Choice.of("".join(span.text for span in CUT_SECOND.spans))),
    ],
)
def test_a_correct_parser_may(written, got):
    assert compare(written, got) == []


@pytest.mark.parametrize(
    ("written", "got", "found"),
    [
        (TEXT, Choice.of("One  two", "Hmm, so."), ["lost text"]),
        (TEXT, Choice.of("One two.", "Hmm, so."), ["lost text"]),
        (TEXT, Choice.of("One  too.", "Hmm, so."), ["changed text"]),
        (TEXT, Choice.of("One  two.\ufffd", "Hmm, so."), ["added text"]),
        (TEXT, Choice.of("One  two.", "<think>Hmm, so."), ["added reasoning"]),
        (TEXT, Choice.of("Hmm, so.One  two.", finish="length"), ["lost reasoning", "added text", "changed finish"]),
        (AROUND, Choice.of("Before.", calls=(PARIS,)), ["lost text"]),
        (ONE, Choice.of(ONE.spans[0].text), ["added text", "lost call"]),
        (ONE, Choice.of(calls=(PARIS, PARIS)), ["added call"]),
        (ONE, Choice.of(calls=(Part.call("a", "weathe", PARIS.arguments),)), ["changed call"]),
        *(
            (ONE, Choice.of(calls=arguments(f'{{"city": "Paris"{rest}')), ["changed call"])
            for rest in ("}", ', "days": "1"}', ', "days": true}', ', "days": 1')
        ),
        (TWO, Choice.of(calls=(TOKYO,)), ["lost call"]),
        (TWO, Choice.of(calls=(TOKYO, PARIS)), ["changed call"]),
        (TWO, Choice.of(calls=arguments("{}")), ["lost call", "changed call"]),
        (CUT_TEXT, Choice.of("a"), ["lost text"]),
        (CUT_TEXT, Choice.of("a", finish="stop"), ["lost text", "length-overwritten finish"]),
        (CUT_AFTER_MARKER, Choice.of("</think>", "Hmm, so."), ["added text"]),
        (CUT_CALL, Choice.of("On it.<call", calls=arguments('{"city')), ["added text"]),
        (CUT_CALL, Choice.of("On it.", calls=arguments('{"city{"city": "Pa')), ["changed call"]),
        (CUT_CALL, Choice.of(""), ["lost text"]),
        (CUT_SECOND, Choice.of(calls=(TOKYO,)), ["lost call"]),
        (CUT_AFTER_CALL, Choice.of("Done"), ["lost call"]),
        (CUT_AFTER_CALL, Choice.of("Done", calls=(PARIS,), finish="tool_calls"), ["length-overwritten finish"]),
    ],
)
def test_it_may_not(written, got, found):
    assert [f"{one.rule.removeprefix('output-')} {one.part}" for one in compare(written, got)] == found


def test_a_difference_in_a_long_text_is_shown():
    facts = Mismatch("output-changed", "text", f"{'a' * 500}X{'b' * 500}", f"{'a' * 500}Y{'b' * 500}").facts
    assert (facts["expected"][:42], facts["got"][:42]) == (f"…{'a' * 40}X", f"…{'a' * 40}Y")
