"""Judges the results of the real servers, and lays them out."""

from collections.abc import Iterable, Iterator

from .subjects import Subject

_VERDICTS = ("pass", "fail", "unsupported", "inconclusive")
_SOUND_ENDINGS = {"stop", "length", "completed", "incomplete", "end_turn", "max_tokens", "tool_use"}


def misses(subject: Subject, result: dict) -> Iterator[str]:
    """Each way in which the result is not what is known of the server."""
    if stopped := result["summary"]["stopped"]:
        yield f"the run stopped: {stopped}"
    for dialect, rules in subject.faults.items():
        yield from (f"{rule} was not found in {dialect}" for rule in set(rules.split()) - _fired(result, dialect))
    yield from (f"{rule} was found" for rule in set(subject.mended.split()) & _fired(result, "chat"))
    if "length-overwritten" in subject.faults.get("chat", ""):
        if {found["stream"] for found in _findings(result, "chat") if found["rule"] == "length-overwritten"} != {0, 1}:
            yield "length-overwritten was not found both streamed and not"
    if not (subject.faults or subject.mended):
        yield from _blemishes(result)
    for row in result["sdks"]:
        if row["repaired"] not in _SOUND_ENDINGS:
            yield f"through repair mode, {row['dialect']} {row['case']} ends with {row['repaired']}"
        if (row["dialect"], row["case"]) == ("chat", "text"):
            if "finish-reason-missing" not in row["rules"] or row["repaired"] != "stop":
                yield f"the missing finish was not reported and repaired: {row}"


def tables(results: dict[str, dict]) -> str:
    counts, faults, sdks = [], [], []
    for name, result in results.items():
        summary = result["summary"]
        spent = (f"{summary[key]:,}" for key in ("requests", "input_tokens", "output_tokens"))
        counts.append([name, summary["result"], *(summary[verdict] for verdict in _VERDICTS), *spent])
        for dialect in dict.fromkeys(scenario["dialect"] for scenario in result["scenarios"]):
            errors = _fired(result, dialect, "error")
            faults.append([name, dialect, listed(errors), listed(_fired(result, dialect, "warning") - errors)])
        sdks += [[name, row["dialect"], row["case"], row["direct"], row["repaired"]] for row in result["sdks"]]
    return "\n\n".join(
        [
            table(["Server", "Result", *map(str.title, _VERDICTS), "Requests", "Tokens in", "Tokens out"], counts),
            table(["Server", "Dialect", "Errors", "Warnings"], faults),
            table(["Server", "Dialect", "Reply", "Unrepaired", "Repaired"], sdks),
        ]
    )


def _blemishes(result: dict) -> Iterator[str]:
    """The reference has no failure and no warning, and skips only what needs a reasoning model."""
    for scenario in result["scenarios"]:
        rules = {found["rule"] for found in scenario["findings"] if found["level"] != "note"}
        if rules or (scenario["verdict"] != "pass" and "reasoning" not in scenario["id"]):
            yield f"{scenario['id']}: {scenario['verdict']}, {', '.join(rules) or scenario['reason']}"


def _findings(result: dict, dialect: str) -> list[dict]:
    return [found for one in result["scenarios"] if one["dialect"] == dialect for found in one["findings"]]


def _fired(result: dict, dialect: str, level: str | None = None) -> set[str]:
    return {found["rule"] for found in _findings(result, dialect) if level in (None, found["level"])}


def listed(rules: set[str]) -> str:
    return ", ".join(f"`{rule}`" for rule in sorted(rules)) or "none"


def table(heads: list[str], rows: Iterable[list]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in [heads, *rows]]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])
