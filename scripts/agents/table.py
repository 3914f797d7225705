"""The results, and their table in Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass

from .faults import Fault
from .job import Ending
from .roster import Agent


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
    agent: Agent
    fault: Fault
    direct: Outcome
    repaired: Outcome

    @property
    def is_saved(self) -> bool:
        return self.repaired.is_done and not self.direct.is_done

    @property
    def is_lost(self) -> bool:
        return self.direct.is_done and not self.repaired.is_done

    @property
    def is_harmed(self) -> bool:
        return self.is_lost and not (self.fault.is_bare_done and self.repaired.ending is Ending.ERROR)

    @property
    def is_void(self) -> bool:
        """The agent never got as far as the fault, or fails without one, so its cells would hide any harm."""
        fails_unspoilt = self.fault.name == "none" and not self.direct.is_done
        return fails_unspoilt or not (self.direct.met_the_fault and self.repaired.met_the_fault)

    def __str__(self) -> str:
        if str(self.direct) == str(self.repaired):
            return str(self.direct)
        change = f"{self.direct} → {self.repaired}"
        return f"**{change}**" if self.is_harmed else change


def as_markdown(cells: Sequence[Cell]) -> str:
    agents = list(dict.fromkeys(cell.agent.name for cell in cells))
    text = {(cell.fault.name, cell.agent.name): str(cell) for cell in cells}
    rows = [["Fault", "Turn", *agents], ["---"] * (len(agents) + 2)]
    for fault in dict.fromkeys(cell.fault for cell in cells):
        rows.append([f"`{fault.name}`", str(fault.turn), *(text.get((fault.name, agent), "") for agent in agents)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{_totals(cells)}\n"


def _totals(cells: Sequence[Cell]) -> str:
    faulty = [cell for cell in cells if cell.fault.name != "none"]
    direct, repaired = [cell.direct for cell in faulty], [cell.repaired for cell in faulty]
    done, unnoticed = (
        [sum(outcome.ending in endings for outcome in route) for route in (direct, repaired)]
        for endings in ((Ending.DONE,), (Ending.WRONG, Ending.DOUBLED))
    )
    saved, lost = sum(cell.is_saved for cell in faulty), sum(cell.is_lost for cell in faulty)
    harmed = sum(cell.is_harmed for cell in faulty)
    return (
        f"Of {len(faulty)} jobs with a fault, {done[0]} are done directly and {done[1]} through repair mode. "
        f"It saves {saved}, stops {lost - harmed} on a bare `[DONE]`\nand harms {harmed}. "
        f"Wrong or doubled: {unnoticed[0]} directly, {unnoticed[1]} through repair mode."
    )
