"""A pasted error (`Report`), and the rules that it may point to (`Suspect`)."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from ... import specs
from ...validator import rules
from ...validator.protocol import Json

_LONGEST = 60_000
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|[│┃⎿]|(?<!\\)\\++[nrt]")
_ESCAPED_QUOTE = re.compile(r"""(?<!\\)\\++(?=["'])""")
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\uff5c", "''\"\"|")
_FRAME = re.compile(
    r"^[ \t]*+(?:File \"[^\n]*, line \d+[^\n]*(?:\n {4}[^\n]*)*|at [^\n]*(?:\)|:\d+|\])[ \t]*$|#\d+ [^\n]*)", re.M
)


@dataclass(frozen=True)
class Suspect:
    """A rule that may be the cause of an error, and the `words` that point to it.

    `clients` were measured to print those words. `cause` is what the words mean here, if that adds to the rule.
    `is_sure` says that the text names the cause itself, and not just a symptom that several causes share.
    """

    rule: str
    words: str
    clients: tuple[str, ...] = ()
    cause: str = ""
    is_sure: bool = False
    case: str = "default"
    place: str | None = None


class Report:
    """An error that a user has pasted. `text` has no terminal decoration, escapes or typographic quotes."""

    def __init__(self, pasted: str) -> None:
        self.raw = pasted if len(pasted) <= _LONGEST else f"{pasted[: _LONGEST // 2]} {pasted[-_LONGEST // 2 :]}"
        self.text = _ESCAPED_QUOTE.sub("", _DECORATION.sub(" ", self.raw)).translate(_PLAIN)

    @cached_property
    def message(self) -> str:
        """The text on one line, without stack frames, whose names could be any word."""
        return " ".join(_FRAME.sub("", self.text).split())

    @cached_property
    def line(self) -> str:
        """The whole text on one line."""
        return " ".join(self.text.split())

    @cached_property
    def has_frames(self) -> bool:
        return bool(_FRAME.search(self.text))

    def has(self, term: str) -> bool:
        return bool(pattern(f"{{{term}}}").search(self.line))


def names_the_field(words: str, rule_id: str) -> bool:
    """Whether the words name the field that the rule is about."""
    field = (rules()[rule_id].field or "").rpartition(".")[2]
    return bool(field and re.search(rf"\b{re.escape(field)}\b", words))


@cache
def listing() -> Json:
    return specs.load("symptoms.yaml")


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a regular expression from symptoms.yaml, in which `{name}` stands for one of that file's terms."""
    return re.compile(_expanded(source), re.IGNORECASE)


def _expanded(source: str) -> str:
    return re.sub(r"\{([a-z]+)\}", lambda term: f"(?:{_expanded('|'.join(listing()['terms'][term[1]]))})", source)
