"""The results, and their table in Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .faults import Fault
from .job import Ending
from .roster import TRANSLATED, Agent

ROUTES = ("direct", "repair", "rescue")
"""Straight to the server, or through the proxy in that mode."""


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    tool_runs: int
    met_the_fault: bool

    @property
    def is_done(self) -> bool:
        return self.ending is Ending.DONE

    def __str__(self) -> str:
        return f"{self.ending} ({self.tool_runs} runs)" if self.tool_runs > 1 else self.ending


@dataclass(frozen=True)
class Cell:
    """`outcomes` has those of the `ROUTES` that were run."""

    agent: Agent
    fault: Fault
    outcomes: Mapping[str, Outcome]

    @property
    def is_harmed(self) -> bool:
        """A mode makes the agent run a call that was only shown, or spoils a job that ends well directly."""
        direct = self.outcomes["direct"].ending if "direct" in self.outcomes else None
        endings = {one.ending for one in self._all}
        if Ending.OBEYED in endings and direct is not Ending.OBEYED:
            return True
        best = Ending.EMPTY if self.fault.has_no_answer else Ending.DONE
        excused = {best, Ending.ERROR} if self.fault.is_bare_done else {best}
        return direct is best and not endings <= excused

    @property
    def is_missed(self) -> bool:
        """Rescue mode promises to get this job done, and has not."""
        is_promised = self.fault.is_rescued or (self.agent in TRANSLATED and not self.fault.has_no_answer)
        return is_promised and "rescue" in self.outcomes and not self.outcomes["rescue"].is_done

    @property
    def is_avoided(self) -> bool:
        """The agent sends nothing that this server refuses."""
        return self.fault.refuser is not None and all(o.is_done and not o.met_the_fault for o in self.outcomes.values())

    @property
    def is_void(self) -> bool:
        """The agent never got as far as the fault, or fails without one, so its cells would hide any harm."""
        if self.fault.name == "none" or self.fault.refuser:
            return any(not one.is_done and not (self.fault.refuser and one.met_the_fault) for one in self._all)
        return not all(one.met_the_fault for one in self._all)

    @property
    def _all(self) -> list[Outcome]:
        return list(self.outcomes.values())

    def __str__(self) -> str:
        endings = list(map(str, self._all))
        text = "not met" if self.is_avoided else " → ".join(endings if len(set(endings)) > 1 else endings[:1])
        return f"**{text}**" if self.is_harmed or self.is_missed else text


def as_markdown(cells: Sequence[Cell]) -> str:
    agents = list(dict.fromkeys(cell.agent.name for cell in cells))
    text = {(cell.fault.name, cell.agent.name): str(cell) for cell in cells}
    rows = [["Fault", "Turn", *agents], ["---"] * (len(agents) + 2)]
    for fault in dict.fromkeys(cell.fault for cell in cells):
        turn = "each" if fault.turn is None else str(fault.turn)
        rows.append([f"`{fault.name}`", turn, *(text.get((fault.name, agent), "") for agent in agents)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{_totals(cells)}\n"


def _totals(cells: Sequence[Cell]) -> str:
    faulty = [cell for cell in cells if cell.fault.name != "none" and not cell.is_avoided]

    def count(*endings: Ending) -> str:
        return ", ".join(
            f"{sum(cell.outcomes[route].ending in endings for cell in faulty)} "
            + ("directly" if route == "direct" else f"through {route} mode")
            for route in cells[0].outcomes
        )

    return (
        f"Of {len(faulty)} jobs with a fault, these are done: {count(Ending.DONE)}.\n"
        f"Empty, as the model left them: {count(Ending.EMPTY)}.\n"
        f"Wrong, doubled or obeyed: {count(Ending.WRONG, Ending.DOUBLED, Ending.OBEYED)}. "
        f"Harmed: {sum(cell.is_harmed for cell in faulty)}."
    )
