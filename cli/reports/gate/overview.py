"""What the page shows of a test as a whole: its verdict, its findings by cause, and each scenario."""

from collections.abc import Mapping

from ....gate import Evidence, Outcome, Run
from ....validator import Capture, rules
from ....validator.dialects import spec_of
from ....validator.protocol import Json, as_object, encode
from .text import Cause, causes, remarks, result_words, skips, tally

ABOUT_BOTH_TWINS = ("twins-differ", "twin-usage-differs", "twin-spacing-differs", "cut-call-differs")

_SIDES = (
    {"Expected": "expected", "Got": "got"},
    {"Expected": "expected", "Got": "text"},
    {"Expected": "expected", "Got": "said"},
    {"Expected": "length", "Got": "said"},
    {"Stream": "stream", "Body": "body"},
    {"The client sent": "sent", "The upstream got": "got"},
)
"""The pairs of facts that a gate finding may show side by side, each under its label."""


def overview_of(run: Run, name: str = "", ids: Mapping[str, int] | None = None) -> Json:
    """The overview of a run as JSON for the page. `ids` maps exchange names to the page's ids."""
    ids = ids or {}
    return {
        "name": name,
        "subject": subject_of(run),
        "result": run.result,
        "words": result_words(run),
        "tally": tally(run),
        "stopped": run.stopped,
        "remarks": [remark for remark in remarks(run) if not remark.startswith("stopped: ")],
        "causes": [_cause(one, run, ids, known=known) for known in (False, True) for one in causes(run, known=known)],
        "unjudged": [{"verdict": key[0], "reason": key[1], "scenarios": names} for key, names in skips(run).items()],
        "scenarios": [_scenario(outcome, run, ids) for outcome in run.outcomes],
    }


def subject_of(run: Run) -> str:
    return " at ".join(filter(None, (run.model, run.url)))


def verdict_of(outcome: Outcome, run: Run) -> str:
    is_known = outcome.failures(run.threshold) and not outcome.new_failures(run.threshold)
    return "known" if is_known else outcome.verdict.value


def sides_of(item: Evidence) -> Json | None:
    keys = next((pair for pair in _SIDES if item.facts.keys() >= set(pair.values())), None)
    values = {label: item.facts[key] for label, key in (keys or {}).items()}
    return {
        label: value if isinstance(value, str) else encode(value).decode() for label, value in values.items()
    } or None


def is_streamed(capture: Capture) -> bool:
    return bool(as_object(capture.request.body).get("stream"))


def _cause(cause: Cause, run: Run, ids: Mapping[str, int], *, known: bool) -> Json:
    example, finding = cause.example, cause.example.finding
    example_first = sorted(cause.seen, key=lambda seen: seen[1] is not example)
    places: dict[str, int | None] = {}
    for outcome, item in example_first:
        places.setdefault(outcome.id, ids.get(item.exchange or ""))
    modes = {item.signature.mode for _, item in cause.seen if item.signature.mode}
    fails = finding.level.reaches(run.threshold)
    return _finding(example) | {
        "standing": "known" if known else "accepted" if example.added else "new" if fails else "minor",
        "blame": finding.blame.value if ids else None,  # A saved report lacks the rule's case.
        "fix": finding.fix,
        "why": rules()[finding.rule].why if finding.rule in rules() else None,
        "excerpt": finding.excerpt,
        "sides": sides_of(example),
        "curl": example.curl,
        "exchange": ids.get(example.exchange or ""),
        "modes": [] if finding.rule in ABOUT_BOTH_TWINS else sorted(modes),
        "places": [{"scenario": scenario, "exchange": exchange} for scenario, exchange in places.items()],
    }


def _scenario(outcome: Outcome, run: Run, ids: Mapping[str, int]) -> Json:
    return {
        "id": outcome.id,
        "summary": outcome.summary,
        "verdict": verdict_of(outcome, run),
        "reason": outcome.reason,
        "exchange": next((ids.get(capture.name) for capture in outcome.captures), None),
        "findings": [_finding(item) | {"exchange": ids.get(item.exchange or "")} for item in outcome.evidence],
        "cuts": _cuts(outcome, ids),
    }


def _finding(item: Evidence) -> Json:
    finding = item.finding
    return {"rule": finding.rule, "level": finding.level.value, "part": _part(item), "message": finding.message}


def _part(item: Evidence) -> str:
    return ", ".join(filter(None, (item.part, item.change)))


def _cuts(outcome: Outcome, ids: Mapping[str, int]) -> list[Json]:
    """Each token limit of a sweep, with its streamed and non-streamed exchange. A try with a finding is preferred."""
    cuts: dict[int, Json] = {limit: {"limit": limit, "token": outcome.cuts[limit]} for limit in sorted(outcome.cuts)}
    found: dict[str | None, list[Json]] = {}
    for item in outcome.sightings if cuts else ():
        mark = {"rule": item.finding.rule, "level": item.finding.level.value, "part": _part(item)}
        found.setdefault(item.exchange, []).append(mark)
    for capture in sorted(outcome.captures, key=lambda capture: capture.name in found) if cuts else ():
        limit = spec_of(capture.dialect).read_request(as_object(capture.request.body)).limit
        if limit in cuts:
            cell = {"exchange": ids[capture.name], "status": capture.response.status}
            cuts[limit]["stream" if is_streamed(capture) else "body"] = cell | {"findings": found.get(capture.name, [])}
    return list(cuts.values())
