"""What the page shows of a test as a whole: its verdict, its findings by cause, and each scenario."""

from dataclasses import asdict

from ....gate import Evidence, Outcome, Run, Signature, matches
from ....validator import rules
from ....validator.protocol import Json
from .cuts import Strips
from .exchanges import Exchanges
from .rerun import rerun_of
from .sides import sides_of
from .text import Cause, causes, remarks, result_words, skips, tally


def overview_of(run: Run, name: str = "", exchanges: Exchanges | None = None) -> Json:
    """The overview of a run as JSON for the page. It links to exchanges by name, and to findings by signature."""
    exchanges = exchanges or Exchanges(run)
    strips, outcomes = Strips(run, exchanges), {outcome.id: outcome for outcome in run.outcomes}
    found = [cause for known in (False, True) for cause in causes(run, known=known)]

    def unjudged(scenario: str) -> Json:
        return {"scenario": scenario, "exchange": exchanges.link(outcomes[scenario].unjudged_at)}

    return {
        "name": name,
        "subject": subject_of(run),
        "result": run.result,
        "words": result_words(run),
        "tally": tally(run),
        "stopped": run.stopped,
        "remarks": list(remarks(run)),
        "causes": [_cause(cause, run, exchanges) | {"strip": strips.best_for(cause)} for cause in found],
        "fixed": _fixed(run),
        "unjudged": [
            {"verdict": verdict, "reason": reason, "places": list(map(unjudged, ids))}
            for (verdict, reason), ids in skips(run).items()
        ],
        "needPuppet": [scenario for scenario in run.need_puppet if scenario not in outcomes],
        "scenarios": [_scenario(one, run, exchanges) | {"cuts": strips.cuts[one.id]} for one in run.outcomes],
    }


def subject_of(run: Run) -> str:
    return " at ".join(filter(None, (run.model, run.url)))


def verdict_of(outcome: Outcome, run: Run) -> str:
    is_known = outcome.failures(run.threshold) and not outcome.new_failures(run.threshold)
    return "known" if is_known else outcome.verdict.value


def line_of(item: Evidence, standing: str | None) -> Json:
    """A finding as one line of the page."""
    finding = item.finding
    return _named(item.signature) | {"level": finding.level.value, "message": finding.message, "standing": standing}


def fixed_line(signature: Signature) -> Json:
    rule = rules().get(signature.rule)
    return _named(signature) | {"standing": "fixed", "message": rule.summary if rule else ""}


def _named(signature: Signature) -> Json:
    part = ", ".join(filter(None, (signature.part, signature.change)))
    return {"signature": str(signature), "rule": signature.rule, "part": part}


def _cause(cause: Cause, run: Run, exchanges: Exchanges) -> Json:
    example, finding = cause.example, cause.example.finding
    places: dict[str, Json] = {}
    for outcome, item in sorted(cause.seen, key=lambda seen: seen[1] is not example):
        link = {"exchange": exchanges.link(item.exchange), "signature": str(item.signature)}
        places.setdefault(outcome.id, {"scenario": outcome.id} | link)
    is_saved = not (exchanges.captures or run.target)  # A saved report lacks the rule's case, and the run's options.
    transcript = cause.outcome.transcript
    return line_of(example, run.standing(cause.outcome, example)) | {
        "signatures": sorted({str(item.signature) for _, item in cause.seen}),
        "blame": None if is_saved else finding.blame.value,
        "fix": finding.fix,
        "why": rules()[finding.rule].why if finding.rule in rules() else None,
        "excerpt": finding.excerpt,
        "sides": sides_of(example),
        "transcript": transcript and asdict(transcript),
        "rerun": None if is_saved else rerun_of(run, cause.outcome, example),
        "curl": example.curl,
        "exchange": exchanges.link(example.exchange),
        "modes": sorted({mode for _, item in cause.seen if (mode := item.signature.mode) and not item.twin}),
        "places": list(places.values()),
    }


def _fixed(run: Run) -> list[Json]:
    """The baseline's entries that no longer fail, by cause."""
    places: dict[Signature, dict[str, None]] = {}
    for scenario, signature in run.stale:
        places.setdefault(signature.cause, {})[scenario] = None
    return [fixed_line(cause) | {"scenarios": list(scenarios)} for cause, scenarios in places.items()]


def _scenario(outcome: Outcome, run: Run, exchanges: Exchanges) -> Json:
    found = [
        line_of(item, run.standing(outcome, item)) | {"exchange": exchanges.link(item.exchange)}
        for item in outcome.evidence
    ]
    stale = (signature for pattern, signature in run.stale if not outcome.reason and matches(pattern, outcome.id))
    return {
        "id": outcome.id,
        "summary": outcome.summary,
        "verdict": verdict_of(outcome, run),
        "reason": outcome.reason,
        "exchange": exchanges.link(outcome.unjudged_at) or next((one.name for one in outcome.captures), None),
        # Without an exchange, nothing else would show why a client sent no request.
        "transcript": asdict(outcome.transcript) if outcome.transcript and not outcome.captures else None,
        "findings": [*found, *map(fixed_line, dict.fromkeys(stale))],
    }
