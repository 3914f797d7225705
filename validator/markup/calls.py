"""Parses the tool calls that start at a given position in a text, in any known format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from string import Template
from typing import Any, NamedTuple

from ..protocol import Json, as_text, is_array, is_object, parse
from .cursor import Cursor, Ending, Mismatch, RanOut
from .elements import read_element
from .formats import CallForm, Candidates, Parameter, Section, candidates, formats
from .nested import read_nested
from .offer import Offer
from .schema import Place
from .values import Untyped, ValueReader, read_whole, without_cdata

_NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input")
_WRAPPER_KEYS = ("function", "tool_call", "function_call", "tool_calls")
_IDLE_KEYS = ("type", "id", "index", "call_id", "tool_call_id")
CALL_KEYS = frozenset(_NAME_KEYS + _ARGUMENT_KEYS + _WRAPPER_KEYS + _IDLE_KEYS)
_NAME = re.compile(r"[\w.-]+")


class WrittenCall(NamedTuple):
    name: str
    arguments: Json
    id: str = ""


class Group(NamedTuple):
    """Calls that are accepted or rejected together, such as those in one section."""

    calls: list[WrittenCall]
    is_marked: bool
    is_element: bool = False


class CallReader:
    def __init__(self, cursor: Cursor, offer: Offer) -> None:
        self._cursor = cursor
        self._offer = offer

    def group(self, *, unmarked: bool, fenced: bool, elements: bool) -> Group:
        """Read the next section or single call. The flags allow unmarked calls, code blocks and XML elements."""
        first = self._cursor.peek()
        if first and first not in formats().first_characters and not self._offer.has_name_like(first):
            raise Mismatch  # The common case: ordinary prose.
        known = self._candidates()

        def readers() -> Iterator[Callable[[], Group]]:
            for form in known.marked:
                yield lambda form=form: Group(self._call(form, is_alone=True), is_marked=True)
            for section in known.sections:
                yield lambda section=section: Group(self._section(section), is_marked=True)
            for fence in known.fences if fenced else ():
                yield lambda fence=fence: Group(self._section(fence, is_marked=False), is_marked=False)
            for reader in self._unmarked(known, is_marked=False) if unmarked else ():
                yield lambda reader=reader: Group(reader(), is_marked=False)
            if elements:
                yield lambda: Group(self._element(), is_marked=False, is_element=True)

        return self._cursor.first_of(readers())

    def _candidates(self) -> Candidates:
        self._cursor.peek()
        return candidates(self._cursor.text, self._cursor.at)

    def _unmarked(self, known: Candidates, *, is_marked: bool) -> Iterator[Callable[[], list[WrittenCall]]]:
        """Parsers for the formats with no marker of their own. `is_marked` means that the enclosing section has one."""
        yield partial(self._json, is_marked=is_marked)
        yield self._python
        if is_marked:
            yield self._element
        for form in known.unmarked:
            yield partial(self._call, form)

    def _section(self, section: Section, *, is_marked: bool = True, is_inner: bool = False) -> list[WrittenCall]:
        """Read the calls in a section. It may contain one code block, and a code block may contain one section."""
        cursor = self._cursor
        if not section.open.opener:
            self._expect_a_tool()
        section.open.expect(cursor)
        if is_marked and not is_inner:
            cursor.is_lenient |= section.open.accept(cursor) is not None  # Some models write it twice.
        known = self._candidates()
        inner = () if is_inner else known.fences if is_marked else (*known.sections, *known.fences)
        nested = (partial(self._section, one, is_marked=is_marked, is_inner=True) for one in inner)
        calls = cursor.first_of([partial(self._any_call, is_marked=is_marked), *nested])
        cursor.has_read_a_value = True  # If the section breaks, it is not read again from each of its calls.
        # A model may stop without closing a section, or open the next instead.
        while not (section.close and section.close.accept(cursor) is not None):
            if not cursor.peek():
                cursor.is_lenient |= bool(section.close)
                break
            end = cursor.at
            if not (cursor.accept(";") or cursor.accept(",")):
                section.open.accept(cursor)
            try:
                calls += self._any_call(is_marked=is_marked)
            except Mismatch:
                if section.close:
                    raise
                cursor.at = end
                break
        return calls

    def _any_call(self, *, is_marked: bool) -> list[WrittenCall]:
        known = self._candidates()
        marked = (partial(self._call, form) for form in known.marked)
        return self._cursor.first_of([*marked, *self._unmarked(known, is_marked=is_marked)])

    def _call(self, form: CallForm, *, is_alone: bool = False) -> list[WrittenCall]:
        cursor = self._cursor
        cursor.is_lenient |= is_alone and form.needs_section
        if not form.head.opener:
            self._expect_a_tool()
        found = form.head.expect(cursor)
        if not found["name"]:
            raise Mismatch
        if form.parameter:
            tool = self._offer.tool(found["name"])
            place = Place(tool.schema if tool else {})
            if form.is_nested:
                arguments = read_nested(cursor, form.parameter, place)
            else:
                arguments = self._tagged(form, form.parameter, place)
            if form.tail and not cursor.peek():  # More arguments could have followed.
                raise RanOut
        else:
            cursor.expect("{")
            arguments = ValueReader(cursor, form.quote).members("}")
        form.tail.expect(cursor, may_end=True)
        return [WrittenCall(found["name"], arguments, Template(form.id).substitute(found))]

    def _tagged(self, form: CallForm, parameter: Parameter, place: Place) -> Json:
        cursor, arguments = self._cursor, Json()
        while (found := parameter.head.accept(cursor)) is not None:
            if found["key"] in arguments:
                raise Mismatch
            cursor.has_read_a_value = True
            arguments[found["key"]] = ""
            text = self._tagged_value(form, parameter, lambda key: place.declares(key) and key not in arguments)
            if parameter.is_on_own_lines:
                text = text.removeprefix("\n").removesuffix("\n")
            if form.has_cdata:
                text = without_cdata(text)
            is_string = found.get("type") == "string" or found.get("string") == "true"
            arguments[found["key"]] = text if is_string else Untyped(text)
        return arguments

    def _tagged_value(self, form: CallForm, parameter: Parameter, is_awaited: Callable[[str], bool]) -> str:
        """Read a tagged argument's value.

        Values are not escaped, so a closing tag ends one only if another argument or the end of the call follows.
        """
        cursor, start, depth = self._cursor, self._cursor.at, 0
        for tag in parameter.tags.finditer(cursor.text, start):
            cursor.at = tag.start()
            if not tag[1]:
                found = parameter.head.accept(cursor)
                if found and not depth and cursor.text[tag.start() - 1] == "\n" and is_awaited(found["key"]):
                    # The model has left out a closing tag, unless this belongs to a later call.
                    cursor.at, value = tag.start(), cursor.text[start : tag.start()]
                    if parameter.tail.opener in value or form.tail.opener in value:
                        raise Mismatch
                    cursor.is_lenient = True
                    return value
                depth += found is not None
            elif parameter.tail.accept(cursor) is None:
                continue
            elif depth:
                depth -= 1
            else:
                end = cursor.at
                if parameter.head.accept(cursor) is not None or self._ends_here(form):
                    cursor.at = end
                    return cursor.text[start : tag.start()]
        return self._unclosed_value(form, parameter, start)

    def _ends_here(self, form: CallForm) -> bool:
        """Whether the call ends at the cursor. In a format with no closing tag, it ends with the message."""
        cursor = self._cursor
        if form.tail:
            return cursor.accept(form.tail.opener)
        return not cursor.peek() or any(map(cursor.accept, formats().ends))

    def _unclosed_value(self, form: CallForm, parameter: Parameter, start: int) -> str:
        """Read a last value that lacks its closing tag. The reply must end by closing both the call and its section."""
        cursor = self._cursor
        if form.tail and cursor.ending is Ending.NATURAL:
            value, _, rest = cursor.text[start:].partition(f"\n{form.tail.opener}")
            if rest.strip() in formats().section_closers and not (
                parameter.tags.search(value) or form.head.opener in value
            ):
                cursor.at, cursor.is_lenient = start + len(value), True
                return value
        raise RanOut

    def _json(self, *, is_marked: bool) -> list[WrittenCall]:
        cursor = self._cursor
        first = start = cursor.at
        values = ValueReader(cursor)
        is_list = cursor.accept("[")
        cursor.expect("{")
        if is_marked and not is_list and cursor.accept("{"):  # A template of Qwen 2.5 taught it to double the brace.
            start = cursor.at - 1
        if not is_marked:  # Reject other JSON early, so that it is not held back for long.
            if (key := values.key()) not in CALL_KEYS:
                raise Mismatch
            cursor.expect(":")
            if key in _NAME_KEYS and (name := values.string()) is not None and not self._offer.tool(name):
                raise Mismatch
        cursor.at = start
        calls = list(_calls_in(values.value(), is_marked=is_marked))
        while is_marked and cursor.accept("}"):
            pass
        cursor.is_lenient |= parse(cursor.text[first : cursor.at]) is None
        return calls

    def _element(self) -> list[WrittenCall]:
        return [WrittenCall(*read_element(self._cursor, self._offer))]

    def _python(self) -> list[WrittenCall]:
        cursor, calls = self._cursor, list[WrittenCall]()
        is_list = cursor.accept("[")
        while not calls or (is_list and not cursor.accept("]")):
            if not calls:
                self._expect_a_tool()
            name = cursor.read(_NAME)
            cursor.expect("(")
            is_one_object = cursor.accept("{")
            calls.append(WrittenCall(name, ValueReader(cursor).members("}" if is_one_object else ")")))
            if is_one_object:
                cursor.expect(")")
            if is_list:
                cursor.accept(",")
        return calls

    def _expect_a_tool(self) -> None:
        """Raise Mismatch unless a tool's name, or the start of one, comes next. Other words must not be held back."""
        cursor = self._cursor
        cursor.peek()
        word = _NAME.match(cursor.text, cursor.at)
        is_growing = word and word.end() == len(cursor.text) and cursor.ending is Ending.OPEN
        if word is None or not (self._offer.has_name_like(word[0]) if is_growing else self._offer.tool(word[0])):
            raise Mismatch


def _calls_in(value: Any, *, is_marked: bool) -> Iterator[WrittenCall]:
    if is_array(value) and value:
        for item in value:
            yield from _calls_in(item, is_marked=is_marked)
        return
    if not is_object(value):
        raise Mismatch
    fields = {key: member for key, member in value.items() if key not in _IDLE_KEYS}
    name_key = next((key for key in _NAME_KEYS if as_text(fields.get(key))), None)
    name = fields.pop(name_key) if name_key else None
    if len(fields) > 1 or not (fields or (name and is_marked)):
        raise Mismatch
    key, arguments = fields.popitem() if fields else ("arguments", Json())
    if name is None and key in _WRAPPER_KEYS:
        yield from _calls_in(arguments, is_marked=is_marked)
        return
    if isinstance(arguments, str):
        arguments = read_whole(arguments)
    if not is_object(arguments) or not (key in _ARGUMENT_KEYS if name else is_marked):
        raise Mismatch
    yield WrittenCall(name or key, arguments)
