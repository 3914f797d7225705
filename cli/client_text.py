"""What real clients do on a fault, in words."""

from collections.abc import Iterable, Iterator, Sequence

from ..validator.clients import Outcome, Reaction

_VERBS = {
    Outcome.RAISES: "raises",
    Outcome.FLAGGED: "marks the call invalid",
    Outcome.HANGS: "hangs",
    Outcome.SILENT: "silently wrong",
    Outcome.SILENT_FINISH: "silently wrong finish",
    Outcome.SILENT_USAGE: "silently wrong usage",
    Outcome.OK: "unharmed",
}
_MOST_QUOTED = 3
_LONGEST_QUOTE = 100


def client_lines(reactions: Iterable[Reaction]) -> Iterator[str]:
    """All of it: a line for each thing that some clients do."""
    for (outcome, words), names in _grouped(reactions).items():
        yield f"{_VERBS[outcome]}: {', '.join(names)}" + (f": {words}" if words else "")


def brief_client_lines(reactions: Sequence[Reaction], first: Iterable[str] = ()) -> Iterator[str]:
    """For a finding: a few errors in their own words, and the other clients by name. `first` go before the rest."""
    harmed = [reaction for reaction in reactions if reaction.outcome is not Outcome.OK]
    if reactions and not harmed:
        yield f"none of the {len(reactions)} measured is harmed"
    chosen = set(first)
    errors = _grouped(reaction for reaction in harmed if reaction.outcome is Outcome.RAISES)
    # The shortest error is the likeliest to be whole on one line.
    quoted = sorted(errors.items(), key=lambda item: (chosen.isdisjoint(item[1]), len(item[0][1] or "")))
    for (_, words), names in quoted[:_MOST_QUOTED]:
        yield f'{", ".join(names)} {"raise" if names[1:] else "raises"} "{_shortened(words or "")}"'
    if others := [name for _, names in quoted[_MOST_QUOTED:] for name in names]:
        yield f"also raising: {', '.join(others)}"
    for outcome, verb in _VERBS.items():
        names = [reaction.client for reaction in harmed if reaction.outcome is outcome]
        if names and outcome is not Outcome.RAISES:
            yield f"{verb}: {', '.join(names)}"


def _grouped(reactions: Iterable[Reaction]) -> dict[tuple[Outcome, str | None], list[str]]:
    groups: dict[tuple[Outcome, str | None], list[str]] = {}
    for reaction in sorted(reactions, key=lambda reaction: list(_VERBS).index(reaction.outcome)):
        groups.setdefault((reaction.outcome, reaction.words), []).append(reaction.client)
    return groups


def _shortened(words: str) -> str:
    """From the middle: the end is where a validator names the field."""
    half = _LONGEST_QUOTE // 2
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:half].rstrip()}…{words[-half:].lstrip()}"
