"""Parses a server's error message into its own words, less any echoed input, and the request paths that it names."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from ... import specs
from ..dialects import MAIN, Spec
from ..protocol import EACH, Conversation, Json, Path, as_text, is_array, is_object, objects_in

_MOST_READ = 2**20
_MOST_WORDS = 4000
_MOST_MENTIONS = 200

_ESCAPE = re.compile(r"""(?<!\\)\\++(["'n])""")
# pydantic's `loc` and zod's `path`, as JSON or as Python prints them, and what stands beside them in any order.
_LOCATION = re.compile(r"""["'](?:loc|path)["']: ?[\[(]((?:\s*+(?:"[^"]*+"|'[^']*+'|\d{1,9}+),?){0,40})\s*[\])]""")
_COMPLAINT = re.compile(r"""["'](?:msg|message)["']: ?("[^"]{0,300}|'[^']{0,300})""")
_SHORT_INPUT = re.compile(r"""["']input["']: ?["']([\w-]{1,40})["']""")
_LOCATION_STEP = re.compile(r""""([^"]*)"|'([^']*)'|(\d+)""")
_ECHO = re.compile(r"input_value=.{0,300}?input_type=\w+|; (?:tools|messages) = .*| at row \d+, column \d+:.*", re.S)
_URL = re.compile(r"https?://[^\s/]+(?:/(?!\S*v1/|(?:chat/completions|responses|messages)\b)\S*)?")
_PATH = re.compile(r"(?<![\w$-])[A-Za-z_][\w$]*+(?:\[\d*+\]|[./][\w$-]++)++")
_ENGLISH = re.compile(
    r"\b(is|are|be|not|the|of|for|an|to|or|and|must|should|invalid|expected|required|missing|unknown|unsupported)\b",
    re.I,
)
_ROUTE = re.compile(r"/v1/\S*")
_PARAM = re.compile(r"""\bparam["']?[:=] ?["']?([a-z_]+)(?:["',]|$)""", re.M)


class Mention(NamedTuple):
    """A request path that a refusal names. `rest` is its last step, if the request has nothing there."""

    path: Path
    rest: str | None = None


def known_parameters(spec: Spec) -> Json:
    """The parameters that the dialect's official API defines."""
    return table()["parameters"][spec.name]


@cache
def table() -> Json:
    return specs.load("refusals.yaml")


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(table()["cues"][name]), re.I)


class Refusal:
    """A server's error message, parsed for diagnosis.

    `body` is the request's, or empty if that is not known. `said` is the message, cleaned up for display.
    """

    def __init__(self, status: int | None, message: str, labels: str, body: Json, spec: Spec | None, path: str) -> None:
        self.status = status
        self.path = path
        self.body = body
        self.spec = spec or MAIN
        self.dialect = spec and spec.name
        self.key = self.spec.input_key
        """The request's key for the conversation."""
        self._located: list[Mention] = []
        self.said = self._without_echoes(message[:_MOST_READ])
        words = _URL.sub(" ", f"{self.said}\n{self._without_echoes(labels[:_MOST_READ])}")
        model = as_text(body.get("model"))  # Its name may hold any word, such as "vision" or "thinking".
        self.names_the_model = len(model) > 2 and model in words
        self.words = words.replace(model, "M") if self.names_the_model else words

    def says(self, cue: str) -> bool:
        return bool(_cue(cue).search(self.words))

    @cached_property
    def is_english(self) -> bool:
        """Whether the message is in English. If not, the cues cannot match, and only the paths that it names count."""
        return bool(_ENGLISH.search(_PATH.sub("", self.said)))

    def has_word(self, name: str) -> bool:
        return name in self._vocabulary

    def quotes(self, name: str) -> bool:
        """Whether the message uses `name` as an identifier, rather than as a plain English word."""
        is_code = not (name.isalpha() and name.islower())
        return self.has_word(name) and (is_code or bool(re.search(rf"""["'`]{name}["'`]""", self.words)))

    @cached_property
    def conversation(self) -> Conversation:
        return self.spec.read_conversation(self.body)

    @cached_property
    def mentions(self) -> list[Mention]:
        written = [*_PARAM.findall(self.words), *_PATH.findall(_ROUTE.sub("", self.words))][:_MOST_MENTIONS]
        found = self._located or [self._find(re.findall(r"[\w$-]+", path)) for path in written]
        return [mention for mention in dict.fromkeys(found) if mention.path]

    def mentions_under(self, *roots: str) -> list[Mention]:
        """The mentions under these keys, deepest first, since pydantic also complains about a union's other members."""
        under = [mention for mention in self.mentions if mention.path[0] in roots]
        return sorted(under, key=lambda mention: (mention.rest is not None, -len(mention.path)))

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w$]+", self.words))

    def _without_echoes(self, text: str) -> str:
        """Reduce a message to the server's own words. An echoed request or chat template could contain any word."""
        text = _ESCAPE.sub(lambda found: " " if found[1] == "n" else found[1], text.replace("\\\\", "\\"))
        text = " ".join(text.split())  # A terminal may have wrapped it.
        said: dict[str, None] = {}
        for steps, words in _without_misfits(list(_complaints(text)))[:_MOST_MENTIONS]:
            self._located.append(self._find(steps))
            said[f"{'.'.join(step for step in steps if step != 'body' and not _is_label(step))}: {words}"] = None
        text = "; ".join(said) or _ECHO.sub("", text.rpartition("Jinja Exception: ")[2][: 4 * _MOST_WORDS])
        return text[:_MOST_WORDS].strip()

    def _find(self, steps: list[str]) -> Mention:
        """Resolve `steps` to a path in the request, skipping the names of wrappers, classes and union members."""
        if not self.body:
            roots = {name for names in table()["parameters"].values() for name in names}
            start = steps.index("body") + 1 if "body" in steps else None
            start = start or next((at for at, step in enumerate(steps) if step in roots), len(steps))
            return Mention(tuple(int(s) if _is_index(s) else s for s in steps[start:] if not _is_label(s)))
        node: Any = self.body
        path: list[str | int] = []
        rest = None
        for at, step in enumerate(steps, 1):
            rest = None if _is_label(step) else step
            if is_array(node) and _is_index(step) and int(step) < len(node):
                path, node, rest = [*path, int(step)], node[int(step)], None
            for holder, between in _holders(node):
                if step in holder and (at == len(steps) or _can_hold(holder[step], steps[at:])):
                    path, node, rest = [*path, *between, step], holder[step], None
                    break
        return Mention(tuple(path), rest)


def _complaints(text: str) -> Iterator[tuple[list[str], str]]:
    """Parse a pydantic or zod error list into pairs of a path and a message."""
    locations = list(_LOCATION.finditer(text))
    said = _COMPLAINT.findall(text)[-len(locations) :]  # Any before them are those of a wrapper.
    for found, words in zip(locations, said, strict=False):
        steps = ["".join(step) for step in _LOCATION_STEP.findall(found[1])]
        if steps and _is_index(steps[0]) and {"function", "type"}.intersection(steps):
            steps.insert(0, "tools")  # LM Studio validates the list of tools alone.
        value = _SHORT_INPUT.search(text[found.end() : found.end() + 400].partition("}")[0])
        yield steps, words[1:] + (f", got '{value[1]}'" if value else "")


def _without_misfits(complaints: list[tuple[list[str], str]]) -> list[tuple[list[str], str]]:
    """Drop the errors from union members whose type or role does not match the entry, since pydantic tries them all.

    If no member matches, keep the errors about the type or the role, which is then what is wrong.
    """

    def member(steps: list[str]) -> tuple[str, ...]:
        end = next((at + 2 for at, step in enumerate(steps) if _is_index(step)), 0)
        return tuple(steps[:end]) if 0 < end < len(steps) and _is_label(steps[end - 1]) else ()

    def is_about_kind(steps: list[str]) -> bool:
        return steps[len(member(steps)) :] in (["type"], ["role"])

    misfits = {member(steps) for steps, _ in complaints if is_about_kind(steps)} - {()}
    fitted = {member(steps)[:-1] for steps, _ in complaints if member(steps) not in misfits}
    return [
        (steps, words)
        for steps, words in complaints
        if member(steps) not in misfits or (is_about_kind(steps) and member(steps)[:-1] not in fitted)
    ]


def _holders(node: object) -> Iterator[tuple[Json, Path]]:
    """Yield `node` if it is an object, or each object in it if it is a list, since Go's errors omit list indexes."""
    if is_object(node):
        yield node, ()
    yield from ((entry, (EACH,)) for entry in objects_in(node))


def _can_hold(value: object, steps: list[str]) -> bool:
    return is_object(value) or is_array(value) or all(map(_is_label, steps))


def _is_index(step: str) -> bool:
    return step.isdecimal() and len(step) < 10


def _is_label(step: str) -> bool:
    """Whether a step in pydantic's path names a type rather than a key."""
    return step in ("str", "int", "float", "bool", "typed-dict", "constrained-str") or "[" in step or step[:1].isupper()
