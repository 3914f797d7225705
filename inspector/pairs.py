"""Two conversations, replies or prompts, lined up for the page to show side by side. `pair.js` draws the result.

A `literal` comparison is of two in one dialect, where ids, the word for a finish and the form of the JSON count too.
Each row that differs names the findings that account for it.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, takewhile, zip_longest

from ..validator import Finding
from ..validator.protocol import Conversation, Json, Path, parse_path
from .blocks import Block, settings_of, tools_of, turns_of
from .causes import causes_in_reply, causes_in_request
from .reply import SentReply

_MOST_COMPARISONS = 4_000_000

Cell = Sequence[Block]
Causes = Callable[[Block, Sequence[str], Sequence[Finding]], list[str]]


@dataclass(frozen=True)
class Row:
    """What stands on each side. A cell has several blocks only where texts were joined or split."""

    left: Cell
    right: Cell
    differences: tuple[str, ...] = ()
    """Any of `removed`, `added`, `content`, `role`, `name`, `id`, `joined` and `form`."""
    rules: tuple[str, ...] = ()
    """The findings that account for them: each by its rule, or in a test by its signature."""

    @property
    def first(self) -> Block:
        return (self.left or self.right)[0]

    @property
    def blocks(self) -> Cell:
        return *self.left, *self.right

    def to_json(self) -> Json:
        """`right` is left out where it looks like `left`."""
        left, right = self.left, self.right
        if "form" in self.differences:
            left, right = [_with_form(left[0], right[0]), *left[1:]], [_with_form(right[0], left[0]), *right[1:]]
        cells = [[block.to_json() for block in cell] for cell in (left, right)]
        shown: Json = {"left": cells[0]} | ({"right": cells[1]} if cells[0] != cells[1] else {})
        return shown | ({"differences": self.differences, "rules": self.rules} if self.differences else {})


@dataclass(frozen=True)
class Section:
    kind: str
    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Pair:
    labels: tuple[str, str]
    sections: list[Section]

    @property
    def rows(self) -> list[Row]:
        return [row for section in self.sections for row in section.rows]

    @property
    def differing(self) -> list[Row]:
        return [row for row in self.rows if row.differences]

    @property
    def is_same(self) -> bool:
        return not self.differing

    def attributed(self, finding: str, rows: Sequence[Row]) -> "Pair":
        """A copy in which these rows name the finding."""
        chosen = set(map(id, rows))

        def named(row: Row) -> Row:
            return replace(row, rules=(*row.rules, finding)) if id(row) in chosen else row

        return replace(self, sections=[replace(one, rows=list(map(named, one.rows))) for one in self.sections])

    def row_of(self, rule: str) -> int | None:
        """The number of the first row whose difference this rule accounts for."""
        return next((at for at, row in enumerate(self.rows) if rule in row.rules), None)

    def row_at(self, place: str, *, on_right: bool = False) -> int | None:
        """The number of the row that is nearest to a place such as `messages[2].role`, on the left or the right."""
        try:
            path = parse_path(place)
        except ValueError:
            return None
        cells = enumerate(row.right if on_right else row.left for row in self.rows)
        nearest = max(((_nearness(block.place, path), -at) for at, cell in cells for block in cell), default=(0, 0))
        return -nearest[1] if nearest[0] else None

    def to_json(self) -> Json:
        sections = [
            {"kind": one.kind, "title": one.title, "rows": [row.to_json() for row in one.rows]} for one in self.sections
        ]
        return {"labels": self.labels, "isSame": self.is_same, "sections": sections}


def pair_conversations(
    left: Conversation,
    right: Conversation,
    labels: tuple[str, str],
    findings: Sequence[Finding] = (),
    *,
    literal: bool = False,
) -> Pair:
    def rows_of(read: Callable[[Conversation], list[Block]]) -> list[Row]:
        blocks = read(left)
        return _rows(blocks, blocks if right is left else read(right), findings, causes_in_request, literal)

    sections = [Section("settings", "Settings", rows_of(settings_of)), Section("tools", "Tools", rows_of(tools_of))]
    turns: dict[int, list[Row]] = {}
    number = 1
    for row in rows_of(turns_of):
        number = row.left[0].turn if row.left else number
        turns.setdefault(number, []).append(row)
    sections += (Section("turn", f"Turn {number}", rows) for number, rows in turns.items())
    return Pair(labels, [section for section in sections if section.rows])


def pair_replies(
    left: SentReply | None,
    right: SentReply | None,
    labels: tuple[str, str],
    findings: Sequence[Finding] = (),
    *,
    literal: bool = False,
) -> Pair:
    """None stands for a response that holds no reply."""
    sides = [reply.blocks if reply else {} for reply in (left, right)]
    sections = [
        Section(
            "reply", title, _rows(sides[0].get(title, []), sides[1].get(title, []), findings, causes_in_reply, literal)
        )
        for title in sides[0] | sides[1]
    ]
    return Pair(labels, sections)


def pair_prompts(left: str, right: str, labels: tuple[str, str]) -> Pair:
    """Two prompts as a template renders them. Each run of lines that differ is one row, and so is each between."""
    lines: list[list[Cell]] = [[[Block("prompt", line)] for line in one.split("\n")] for one in (left, right)]
    rows: list[Row] = []
    for _, *sides in _matched(lines[0], lines[1], _identity):
        one, other = ([Block("prompt", "\n".join(cell[0].text for cell in side))] if side else [] for side in sides)
        rows.append(Row(one, other, tuple(_differences(one, other, False))))
    return Pair(labels, [Section("reply", "", rows)])


def _rows(left: Cell, right: Cell, findings: Sequence[Finding], causes: Causes, literal: bool) -> list[Row]:
    if left is right:
        return [Row([block], [block]) for block in left]
    rows = [Row(one, other, tuple(_differences(one, other, literal))) for one, other in _aligned(left, right)]
    return [
        replace(row, rules=tuple(causes(row.first, row.differences, findings))) if row.differences else row
        for row in rows
    ]


def _aligned(left: Cell, right: Cell) -> Iterator[tuple[Cell, Cell]]:
    """First the blocks that say the same are paired, and then, between those, the ones of a kind."""
    for is_equal, ones, others in _matched([[one] for one in left], [[one] for one in right], _identity):
        if is_equal:
            yield from zip(ones, others, strict=True)
            continue
        for is_alike, some, rest in _matched(_runs(ones), _runs(others), _sort):
            if is_alike:
                yield from (pair for one, other in zip(some, rest, strict=True) for pair in _split(one, other))
            else:
                yield from (([block], ()) for cell in some for block in cell)
                yield from (((), [block]) for cell in rest for block in cell)


def _matched(
    left: list[Cell], right: list[Cell], key: Callable[[Block], Hashable]
) -> Iterator[tuple[bool, list[Cell], list[Cell]]]:
    keys = [[key(cell[0]) for cell in side] for side in (left, right)]
    is_long = len(left) * len(right) > _MOST_COMPARISONS  # difflib then passes over what is common, and stays quick.
    for tag, start, end, other_start, other_end in SequenceMatcher(None, keys[0], keys[1], is_long).get_opcodes():
        yield tag == "equal", left[start:end], right[other_start:other_end]


def _identity(block: Block) -> Hashable:
    return *_sort(block), block.content


def _sort(block: Block) -> tuple[Hashable, ...]:
    """A tool is still the same one with its namespace put in front of its name."""
    name = block.name.rpartition("__")[2] if block.kind in ("setting", "tool") else ""
    return block.kind, block.role == "assistant", name


def _runs(cells: list[Cell]) -> list[Cell]:
    """Texts in a row become one cell, since the other side may have joined them."""
    runs: list[Cell] = []
    for (kind, *_), group in groupby((cell[0] for cell in cells), _sort):
        run = list(group)
        runs += [run] if kind == "text" else ([block] for block in run)
    return runs


def _split(left: Cell, right: Cell) -> Iterator[tuple[Cell, Cell]]:
    """Cut two runs of texts wherever both have said the same so far."""
    ends = [0, 0]
    starts, said = (0, 0), ["", ""]
    while ends[side := len(said[0]) > len(said[1])] < len(cell := (left, right)[side]):
        said[side] += _squeezed([cell[ends[side]]])
        ends[side] += 1
        if said[0] and said[0] == said[1]:
            yield left[starts[0] : ends[0]], right[starts[1] : ends[1]]
            starts, said = (ends[0], ends[1]), ["", ""]
    if left[starts[0] :] or right[starts[1] :]:
        yield left[starts[0] :], right[starts[1] :]


def _squeezed(cell: Cell) -> str:
    return "".join(word for block in cell for word in block.text.split())


def _differences(left: Cell, right: Cell, literal: bool) -> Iterator[str]:
    if not (left and right):
        yield "removed" if left else "added"
        return
    one, other = left[0], right[0]
    if left[1:] or right[1:]:
        found = {"content": _squeezed(left) != _squeezed(right), "joined": len(left) != len(right)}
    else:
        is_reworded = (
            literal and one.kind in ("finish", "usage") and (one.text, one.fields) != (other.text, other.fields)
        )
        found = {
            "content": one.content != other.content or is_reworded or (literal and one.note != other.note),
            "name": one.name != other.name and one.kind != "result",
            "id": literal and one.id != other.id,
        }
    found["role"] = {block.role for block in left} != {block.role for block in right}
    found["form"] = literal and one.form != other.form and not any(found.values())
    yield from (name for name, is_found in found.items() if is_found)


def _with_form(block: Block, other: Block) -> Block:
    return replace(block, note=", ".join(sorted(block.form - other.form)) or block.note)


def _nearness(place: Path, wanted: Path) -> int:
    """How many steps the two share. Two entries of one list are not near each other."""
    shared = sum(1 for _ in takewhile(lambda steps: steps[0] == steps[1], zip_longest(place, wanted)))
    return shared if shared >= min(len(place), len(wanted), 2) else 0
