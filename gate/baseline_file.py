"""A baseline as a file, which lists each cause once, with the scenarios that show it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import yaml

from .. import specs
from ..validator.protocol import Json
from .baseline import Baseline, Entry
from .scenarios import GateError
from .trials import Signature

FORMAT_VERSION = 3

Places = dict[str, list[str]]
"""The names of scenarios, or patterns, by the dialects that they are in. Those are joined by spaces."""


def read_baseline(path: Path) -> Baseline:
    """Raises DocumentError."""
    document = specs.validate(specs.read_document(path), "baseline.schema.json", path)
    if document["version"] < FORMAT_VERSION:  # These go by scenario.
        known = (
            (scenario, Signature(entry) if isinstance(entry, str) else Signature(**entry))
            for scenario, entries in document["known"].items()
            for entry in entries
        )
        return Baseline(frozenset(known), frozenset(document.get("judged", ())))
    causes = [
        (_ids(cause["in"]), Signature(**{key: value for key, value in cause.items() if key != "in"}))
        for cause in document["known"]
    ]
    known = ((scenario, signature) for scenarios, signature in causes for scenario in scenarios)
    return Baseline(frozenset(known), frozenset(_ids(document.get("judged", {}))))


def write_baseline(path: Path, baseline: Baseline) -> None:
    by_cause: dict[Signature, list[str]] = {}
    for scenario, signature in _with_modes_joined(baseline.known):
        by_cause.setdefault(signature, []).append(scenario)
    known: list[Json] = [
        {key: value for key, value in asdict(signature).items() if value} | {"in": _places(by_cause[signature])}
        for signature in sorted(by_cause, key=str)
    ]
    document = {"version": FORMAT_VERSION, "known": known, "judged": _places(baseline.judged)}
    if path.suffix == ".json":
        text = json.dumps(document, indent=2) + "\n"
    else:
        text = yaml.dump(document, sort_keys=False, default_flow_style=None, width=100)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GateError(f"cannot write {path}: {error.strerror}") from None


def _with_modes_joined(entries: frozenset[Entry]) -> set[Entry]:
    def joined(scenario: str, signature: Signature) -> Entry:
        in_both = all((scenario, replace(signature, mode=mode)) in entries for mode in ("stream", "body"))
        return scenario, replace(signature, mode=None) if in_both else signature

    return {joined(*entry) for entry in entries}


def _places(ids: Iterable[str]) -> Places:
    dialects: dict[str, list[str]] = {}
    for dialect, _, name in sorted(one.rpartition("/") for one in ids):
        dialects.setdefault(name, []).append(dialect or "*")
    places: Places = {}
    for name in sorted(dialects):
        places.setdefault(" ".join(dialects[name]), []).append(name)
    return dict(sorted(places.items()))


def _ids(places: Places) -> Iterator[str]:
    for dialects, names in places.items():
        yield from (f"{dialect}/{name}".removeprefix("*/") for dialect in dialects.split() for name in names)
