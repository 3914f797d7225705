"""An exchange as Markdown for a server's maintainers.

A report of a user's own traffic comes from the masked capture, which is checked afresh: the original findings quote
the text. A test's prompts are not private, and masked they would not bring the fault back, so its report is not masked.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import count

from ..validator import Capture, Finding, Level, Policy, Request, check, rules
from ..validator.captures import curl_line, mask
from ..validator.dialects import DIALECTS, MAIN
from ..validator.findings import Impact
from ..validator.protocol import Json, as_object, as_text
from ..validator.requests import Try
from .entry import Entry, pace_of
from .reply import sent_reply
from .steps import Step, place_of, steps_of
from .tested import PuppetCase, Tested

_LONGEST_REPORT = 60_000  # GitHub takes 65,536 characters.
_LONGEST_CONTEXT = 1500
_EVENTS_BEFORE = 2
_LONGEST_CURL = 12_000
_LONGEST_REPLY = 4000
_MOST_SHOWN = 10


def masked(capture: Capture, dialect: str | None) -> Capture:
    """The capture with its text masked, and without its name and problem, which may hold a path or a host."""
    response = replace(capture.response, problem=None)
    reason = (
        {"unchecked": "the server did not answer"} if capture.response.problem and "unchecked" in capture.extra else {}
    )
    return mask(replace(capture, name="exchange", dialect=dialect, response=response, extra=capture.extra | reason))


def curl_of(request: Request, dialect: str | None, server: str | None) -> str:
    spec = DIALECTS.get(dialect or MAIN.name)
    request = replace(request, path=request.path or (f"/v1{spec.path}" if spec else f"/v1/{dialect}"))
    return curl_line(request, server and f"{server}/{request.path.removeprefix('/')}", "API_KEY")


def bug_report(entry: Entry, capture: Capture, policy: Policy) -> str:
    shared = masked(capture, entry.result.dialect)
    shown = {finding.rule: finding for finding in check(shared, policy=policy).findings}
    findings = sorted(entry.result.findings, key=lambda finding: finding.level.rank)
    title = rules()[findings[0].rule].summary.rstrip(".") if findings else "An exchange without findings"
    if _longest_stall(entry) and not entry.result.reaches(Level.ERROR):
        title = "A reply stalls"
    lines = [f"# {title}", "", *_facts(entry, shared)]
    steps, tries = steps_of(shared.response, is_open=shared.is_open), shared.tries
    if tries[1:]:
        lines += ["", "## Tries", "", *_block("\n".join(map(_try_line, count(1), tries)), "text")]
    for finding in findings[:_MOST_SHOWN]:
        about = (_try_line(number, one) for number, one in enumerate(tries, 1) if one.accounts_for(finding.rule))
        lines += _section(finding, shown.get(finding.rule), steps, next(about, ""))
    if rest := findings[_MOST_SHOWN:]:
        lines += ["", f"Also found: {', '.join(f'`{finding.rule}`' for finding in rest)}."]
    lines += ["", "## To reproduce", ""]
    lines.append("Text is masked: letters are `x` and digits `1`. Structure, ids, model and tool names are as sent.")
    for title, request in _requests(shared):
        if request.body is not None and len(curl := curl_of(request, shared.dialect, None)) <= _LONGEST_CURL:
            lines += ["", f"{title}, with the origin in `$SERVER`. It may need real text.", "", *_block(curl, "sh")]
    line = shared.to_line().decode().rstrip("\n")
    lines += ["", "With the capture saved as `exchange.jsonl`, `wirelint check exchange.jsonl` gives the findings, and"]
    lines += ["`wirelint replay exchange.jsonl` serves the reply to any client.", ""]
    if sum(map(len, lines)) + len(line) > _LONGEST_REPORT:
        lines.append("The capture is too long to include. Attach the masked capture to this report.")
    else:
        lines += ["<details><summary>exchange.jsonl</summary>", "", *_block(line, "json"), "", "</details>"]
    return "\n".join(lines) + "\n"


def reports_of_test(entry: Entry, capture: Capture, tested: Tested) -> dict[str, str]:
    """One report for each finding, by its signature."""
    steps, other, puppet = steps_of(capture.response), tested.counterpart, tested.puppet
    both = [("Reply", capture, tested.curl)]
    if other:
        sides = [(capture, tested.curl), (other.capture, other.curl)][:: -1 if other.is_left else 1]
        both = [(label, *side) for label, side in zip(other.labels, sides, strict=True)]
    facts, context = list(_facts(entry, capture)), list(_transcript(tested.transcript) if tested.transcript else ())
    for label, one, _ in both:
        context += ["", f"## {label}", "", *_block(_reply_as_text(one)[:_LONGEST_REPLY], "text")]
    context += ["", "## To reproduce"]
    if puppet:
        context += ["", "Make the puppet, and start the server on it:", "", *_block(puppet.setup, "sh")]
    ending: list[str] = []
    for label, _, curl in both:
        if curl and len(curl) <= _LONGEST_CURL:
            ending += ["", f"Without wirelint, the request for the {label.lower()}:", "", *_block(curl, "sh")]
    if puppet and puppet.case and len(case := _one_line_each(puppet.case)) <= _LONGEST_CURL:
        ending += ["", "## A case for the parser's own tests", "", *_block(case, "json")]
    captures = _block(b"".join(one.to_line() for _, one, _ in both).decode(), "json")
    reports: dict[str, str] = {}
    for finding, note in zip(entry.result.findings, tested.annotations, strict=True):
        lines = [f"# {rules()[finding.rule].summary.rstrip('.')}", "", *facts]
        lines += [f"- Scenario: {_code(note.scenario)}", f"- Finding: {_code(note.signature)}"]
        lines += _about_the_puppet(puppet) if puppet else []
        compared = (f"{label}: {json.dumps(text, ensure_ascii=False)}" for label, text in (note.sides or {}).items())
        lines += _section(finding, finding, steps, "\n".join(line[:_LONGEST_CONTEXT] for line in compared))
        lines += ["", "Fix:", "", *_block(finding.fix, "text")] if finding.fix else []
        if rest := [_code(one.signature) for one in tested.annotations if one is not note]:
            lines += ["", f"Also in this exchange: {', '.join(rest)}."]
        for title, prompt in zip(("The expected prompt", "The model heard"), note.prompts or (), strict=False):
            lines += ["", f"## {title}", "", *_block(prompt[:_LONGEST_REPLY], "text")]
        lines += [*context, *(["", "Run:", "", *_block(note.rerun, "sh")] if note.rerun else []), *ending]
        if sum(map(len, (*lines, *captures))) <= _LONGEST_REPORT:
            lines += ["", "<details><summary>exchanges.jsonl</summary>", "", *captures, "", "</details>"]
        reports[note.signature] = "\n".join(lines) + "\n"
    return reports


def _transcript(transcript: Json) -> Iterator[str]:
    status = transcript["status"]
    yield from ("", "## The client", "", *_block(transcript["command"], "sh"), "")
    yield "It did not exit." if status is None else f"It exited with status {status}."
    for title, key in (("Standard output", "stdout"), ("Standard error", "stderr")):
        yield from ("", f"{title}:", "", *_block(transcript[key][-_LONGEST_REPLY:] or "(empty)", "text"))


def _try_line(number: int, one: Try) -> str:
    changes = "; ".join(change.what for change in one.changes)
    outcome = f"HTTP {one.status}" if one.status else "no response"
    return f"Try {number}, {f'for which the proxy {changes}' if changes else 'with no edit'}: {outcome}"


def _requests(capture: Capture) -> Iterator[tuple[str, Request]]:
    """The last request does not bring back a refusal that an edit has cured, so the first is given too."""
    tries, asked = capture.tries, capture.asked
    if (
        tries
        and not tries[0].is_delivered
        and (first := tries[0].applied_to(as_object(asked.body))) != capture.sent.body
    ):
        yield "The request of try 1", replace(asked, body=first)
        yield "The request whose response the client got", capture.sent
    else:
        yield "The request", capture.sent


def _about_the_puppet(puppet: PuppetCase) -> Iterator[str]:
    yield from ("", "## The model", "")
    yield (
        "The server ran a puppet: a tiny model whose weights are set so that it writes known tokens, and can read its "
        f"prompt back. It runs on a CPU, and has the tokenizer and chat template of {_code(puppet.description)}."
    )
    if puppet.tokens:
        yield from ("", f"It wrote these {len(puppet.tokens):,} tokens:", "")
        yield from _block(json.dumps(puppet.tokens, ensure_ascii=False)[:_LONGEST_REPLY], "json")


def _one_line_each(fields: Json) -> str:
    members = (f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "{\n" + ",\n".join(members) + "\n}"


def _reply_as_text(capture: Capture) -> str:
    if (reply := sent_reply(capture)) is None:
        return capture.response.problem or capture.response.body.decode(errors="replace") or "(empty)"
    lines = [
        f"{' '.join(filter(None, (title, part.kind, part.name)))}: {json.dumps(part.text, ensure_ascii=False)}"
        for title, parts in reply.sections.items()
        for part in parts
    ]
    return "\n".join(
        [*lines, f"usage: {', '.join(f'{key} {tokens}' for key, tokens in reply.usage.items()) or 'none'}"]
    )


def _facts(entry: Entry, shared: Capture) -> Iterator[str]:
    request, response = shared.request, shared.response
    headers = {name.lower(): value for name, value in (response.headers or {}).items()}
    facts = {
        "Request": request.path and f"{request.method} {request.path}",
        "Model": as_text(as_object(request.body).get("model")),
        "Server": headers.get("server"),
        "Response": f"{response.status or 'none'} {headers.get('content-type', '')}",
        "Ending": "still open" if shared.is_open else response.end.value,
        "Stall": _longest_stall(entry),
        "Checked with": f"wirelint {version('wirelint')}",
    }
    return (f"- {name}: {_code(value[:200])}" for name, value in facts.items() if value)


def _longest_stall(entry: Entry) -> str | None:
    stalls = pace_of(entry.capture).stalls if entry.capture else []
    stall = max(stalls, key=lambda one: one.seconds, default=None)
    return stall and f"{stall.seconds:.1f} s without output, from {stall.start:.1f} s on"


def _section(finding: Finding, shown: Finding | None, steps: Sequence[Step], evidence: str) -> Iterator[str]:
    """One finding. `shown` is the same one in the masked capture: None if it takes two exchanges to show."""
    rule = rules()[finding.rule]
    place = f" at event {finding.event}" if finding.event else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    yield from ("", f"## {finding.level.value}: `{finding.rule}`{place}{times}", "", f"{rule.summary} {rule.why}", "")
    if shown is None:
        yield "The masked capture does not show this by itself."
    else:
        yield from _block(f"{shown.message}\n\n{evidence or _context(shown, steps)}", "text")
    if broken := [reaction for reaction in finding.clients if reaction.outcome is not Impact.OK]:
        yield from ("", "What real clients did on wirelint's own examples of this fault, not on this exchange:", "")
    for reaction in broken:
        yield f"- {reaction.client}: {reaction.outcome.value} {_code(reaction.words) if reaction.words else ''}".strip()


def _context(finding: Finding, steps: Sequence[Step]) -> str:
    """The finding's event. An error also gets those just before it, since it may be about a missing one."""
    at = place_of(finding, steps)
    first = max(at - _EVENTS_BEFORE, 1) if finding.event and finding.level is Level.ERROR else at
    for start in range(min(first, at), at + 1):
        if len(text := "".join(step.raw or "" for step in steps[start : at + 1])) <= _LONGEST_CONTEXT:
            return text
    return finding.excerpt or ""


def _block(text: str, language: str) -> list[str]:
    fence = "`" * max(3, _longest_run(text) + 1)
    return [fence + language, *map(_visible, text.rstrip().split("\n")), fence]


def _code(text: str) -> str:
    ticks, text = "`" * (_longest_run(text) + 1), _visible(text.strip())
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


def _visible(line: str) -> str:
    """Escape what cannot be printed, as JSON does, so that a capture stays valid."""
    return line if line.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)
