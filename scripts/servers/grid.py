"""Lays out the puppet matrix."""

import shlex

from .cells import Cell, Result
from .tables import listed, table

_AGAINST_THE_SCRIPT = ("output-lost", "output-added", "output-changed")
_ABOUT_A_CUT = ", with a limit of "


def as_markdown(cells: list[Cell]) -> str:
    """The grid, the options of the runs that were not whole, what no server read, and each server's causes."""
    results = {(cell.family.name, cell.host.name): cell.result() for cell in cells if not cell.unsupported}
    rows, columns = dict.fromkeys(c.family.name for c in cells), dict.fromkeys(c.host.name for c in cells)
    narrowed = dict.fromkeys(shlex.join(one.options) for one in results.values() if one and one.options)
    marks = {options: f" ({chr(ord('a') + n)})" for n, options in enumerate(narrowed)}

    def entry(key: tuple[str, str]) -> str:
        if key not in results:
            return "cannot run"
        if (result := results[key]) is None:
            return "not run"
        score = _score(_readings([result])) if result.is_finished else "unfinished"
        return score + marks.get(shlex.join(result.options), "")

    by_any = {row: _readings([results.get((row, column)) for column in columns]) for row in rows}
    grid = table(
        ["Family", *columns, "Any"],
        ([f"`{row}`", *(entry((row, column)) for column in columns), _score(by_any[row])] for row in rows),
    )
    unread = {row: {name for name, is_read in readings.items() if not is_read} for row, readings in by_any.items()}
    notes = "\n".join(
        [
            *(f"-{mark} Run with `{options}`." for options, mark in marks.items()),
            *(f"- No server read these of `{row}`: {listed(names)}." for row, names in unread.items() if names),
        ]
    )
    causes = [_causes(column, [cell for cell in cells if cell.host.name == column]) for column in columns]
    return "\n\n".join(filter(None, [grid, notes, *causes])) + "\n"


def outcome(result: Result) -> str:
    if result.report is None:
        return f"no report: {result.error}"
    summary = result.report["summary"]
    counts = ", ".join(f"{summary[verdict]} {verdict}" for verdict in ("pass", "fail", "unsupported", "inconclusive"))
    return f"{counts}; {summary['requests']:,} requests" + (
        f"; stopped: {summary['stopped']}" if summary["stopped"] else ""
    )


def _score(readings: dict[str, bool]) -> str:
    return f"{sum(readings.values())}/{len(readings)}" if readings else "none"


def _readings(results: list[Result | None]) -> dict[str, bool]:
    """For each script that was run on Chat, whether any of these runs read it."""
    readings: dict[str, bool] = {}
    for result in results:
        for scenario in result.report["scenarios"] if result and result.is_finished else ():
            if (name := scenario["id"].removeprefix("chat/script-")) != scenario["id"]:
                readings[name] = readings.get(name, False) or _is_read(scenario)
    return readings


def _is_read(scenario: dict) -> bool:
    """Whether the uncut reply was judged in both modes, and was what the model wrote, whatever its usage."""
    return scenario["reason"] is None and not any(
        found["rule"] in ("request-failed", "stream-truncated")
        or (found["rule"] in _AGAINST_THE_SCRIPT and found["part"] != "usage" and _ABOUT_A_CUT not in found["message"])
        for found in scenario["findings"]
    )


def _causes(server: str, cells: list[Cell]) -> str:
    """What every family shows is said once, above the table."""
    results = {cell.family.name: result for cell in cells if not cell.unsupported and (result := cell.result())}
    errors = {name: _errors(result.report) for name, result in results.items() if result.is_finished}
    common = set.intersection(*errors.values()) if len(errors) > 1 else set()
    rows = []
    for cell in cells:
        name = cell.family.name
        if cell.unsupported:
            rows.append([f"`{name}`", "cannot run", cell.unsupported])
        elif name in results:
            said = " ".join(outcome(results[name]).replace("|", "\\|").replace("<", "\\<").split())
            rows.append([f"`{name}`", said, listed(errors[name] - common) if name in errors else ""])
    if not rows:
        return ""
    shared = f"With every family that was run: {listed(common)}.\n\n" if common else ""
    return f"### {server}\n\n{shared}{table(['Family', 'Scenarios', 'Other causes' if common else 'Causes'], rows)}"


def _errors(report: dict) -> set[str]:
    return {found["rule"] for one in report["scenarios"] for found in one["findings"] if found["level"] == "error"}
