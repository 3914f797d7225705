"""What real clients do on a fault, in words."""

from collections.abc import Iterable, Iterator, Sequence

from ...validator.findings import Impact, Reaction

_VERBS = {
    Impact.RAISES: "raises",
    Impact.FLAGGED: "marks the call invalid",
    Impact.HANGS: "hangs",
    Impact.SILENT: "silently wrong",
    Impact.SILENT_FINISH: "silently wrong finish",
    Impact.SILENT_USAGE: "silently wrong usage",
    Impact.OK: "unharmed",
}
_MOST_QUOTED = 3
_LONGEST_QUOTE = 100


def client_lines(reactions: Iterable[Reaction]) -> Iterator[str]:
    """The full list: a line for each reaction, with the clients that have it."""
    for (outcome, words), names in _grouped(reactions).items():
        yield f"{_VERBS[outcome]}: {', '.join(names)}" + (f": {words}" if words else "")


def brief_client_lines(reactions: Sequence[Reaction], *, were_chosen: bool) -> Iterator[str]:
    """A short form for a finding: a few clients' errors verbatim, and one line for the other harmed clients.

    "Unharmed" is shown only for clients that the user chose. For others it would seem to contradict the rule.
    """
    harmed = [reaction for reaction in reactions if reaction.outcome is not Impact.OK]
    if were_chosen and reactions and not harmed:
        yield f"{_VERBS[Impact.OK]}: {_named([reaction.client for reaction in reactions], reactions)}"
    errors = _grouped(reaction for reaction in harmed if reaction.outcome is Impact.RAISES)
    # The shortest errors are the likeliest to fit on a line.
    quoted = sorted(errors.items(), key=lambda item: len(item[0][1] or ""))[:_MOST_QUOTED]
    for (_, words), names in quoted:
        yield f'{", ".join(names)} {"raise" if names[1:] else "raises"} "{_shortened(words or "")}"'
    rest: dict[str, list[str]] = {}
    for reaction in sorted(harmed, key=_report_order):
        if not any(reaction.client in names for _, names in quoted):
            verb = "also raises" if reaction.outcome is Impact.RAISES else _VERBS[reaction.outcome]
            rest.setdefault(verb, []).append(reaction.client)
    if rest:
        yield "; ".join(f"{verb}: {_named(names, reactions)}" for verb, names in rest.items())


def _named(names: list[str], everyone: Sequence[Reaction]) -> str:
    return f"all {len(names)} measured" if len(names) == len(everyone) > 3 else ", ".join(names)


def _grouped(reactions: Iterable[Reaction]) -> dict[tuple[Impact, str | None], list[str]]:
    groups: dict[tuple[Impact, str | None], list[str]] = {}
    for reaction in sorted(reactions, key=_report_order):
        groups.setdefault((reaction.outcome, reaction.words), []).append(reaction.client)
    return groups


def _report_order(reaction: Reaction) -> int:
    return list(_VERBS).index(reaction.outcome)


def _shortened(words: str) -> str:
    """Cut out the middle, since a schema error names its field at the end."""
    half = _LONGEST_QUOTE // 2
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:half].rstrip()}…{words[-half:].lstrip()}"
