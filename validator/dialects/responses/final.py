"""The finished response: its status, its output against what was streamed, and its usage."""

from ...checks import (
    Ending,
    Exchange,
    check_calls,
    check_final_usage,
    check_substance,
    check_text,
    is_cut_short,
    read_usage,
)
from ...delivery import Fix
from ...protocol import Event, Json, Shape, Spot, Usage, as_text, is_object, objects_in, shape_of
from .item import Item
from .output import Output
from .reply import USAGE_KEYS, choice_of
from .sequence import Sequence
from .spec import RESPONSES


def has_cut_arguments(item: Json) -> bool:
    return item.get("type") == "function_call" and shape_of(as_text(item.get("arguments"))) is Shape.CUT


class Final:
    def __init__(self, exchange: Exchange, sequence: Sequence, output: Output) -> None:
        self.finish: str | None = None
        self.usage: Usage | None = None
        self._exchange = exchange
        self._flag = exchange.flag
        self._sequence = sequence
        self._output = output

    def close_items(self, event: Event, response: Json) -> None:
        """Close the items that the stream left open, and make the final output agree with the streamed items."""
        listed = objects_in(response["output"])
        matched = self._match(listed)
        status = "completed" if response["status"] == "completed" else "incomplete"
        for item in list(self._output.items):
            self._close(event, item, matched.get(item), status)
        for fields in listed:
            if not any(fields is other for other in matched.values()):
                item, fix = self._output.supply(event, fields)
                matched[item] = fields
                self._close(event, item, fields, status, fix)
        if self._output.nameless:
            self._flag("tool-name-missing", event, key="name").fail()
        whole = [matched.get(item, item.fields) for item in self._output.items]
        if list(map(id, whole)) != list(map(id, listed)):
            fix = self._flag("final-output-differs", event, listed=len(listed), streamed=len(whole))
            fix.set(response, "output", whole)

    def judge(self, event: Event, response: Json, earlier_statuses: list[Spot]) -> None:
        """Run the final checks on a response. `earlier_statuses` are item statuses in events that are not yet sent."""
        exchange, items = self._exchange, objects_in(response["output"])
        self._read_usage(event, response)
        choice = choice_of(items, response)
        self.finish = said = choice.finish or "stop"

        def restate(fix: Fix, _reason: str) -> None:
            fix.set(response, "status", "incomplete")
            fix.set(response, "incomplete_details", {"reason": "max_output_tokens"})
            for spot in [
                *earlier_statuses,
                *(Spot(event, item, "status") for item in items if has_cut_arguments(item)),
            ]:
                fix.set_at(spot, "incomplete")
            if not event.is_body:
                retype(event, fix, "response.incomplete")

        ending = Ending(exchange, event, choice, self.usage, RESPONSES.finish_words)
        reason = ending.judge(said, restate, may_claim_a_limit=exchange.request.limit is not None)
        for item in items if not is_cut_short(reason) else ():
            if item.get("type") == "function_call" and item.get("arguments") == "":
                self._flag("tool-arguments-empty", event, repairable=False, name=item.get("name"))
        check_calls(exchange, event, choice, reason)
        # Text that comes before a built-in tool's work, or a request for approval, is no answer yet.
        answers = items[-1:] if items and items[-1].get("type") == "message" else []
        check_text(exchange, event, choice, reason, choice_of(answers).text, is_answer=bool(answers))
        kinds = {as_text(item.get("type")) for item in items} - {"message"}
        if reason == "stop" and kinds <= {"reasoning"} and not exchange.request.is_warm_up and exchange.failure is None:
            check_substance(exchange, event, choice, self.usage, has_reasoned=bool(kinds))
            self._check_tools_echoed(event, response)
        if self.usage:
            check_final_usage(exchange, event, self.usage, has_output=bool(choice.text))

    def _check_tools_echoed(self, event: Event, response: Json) -> None:
        """Flag a custom tool that the response does not echo, since gateways that translate to Chat drop those.

        Other kinds of tool are not checked, since many servers echo no tools at all.
        """
        echoed = {as_text(tool.get("name")) for tool in objects_in(response.get("tools"))}
        for name, tool in self._exchange.request.listed_tools.items():
            if tool.kind == "freeform" and name not in echoed and self._exchange.request.tool_choice != "none":
                self._flag("freeform-tool-dropped", event, name=name)

    def _read_usage(self, event: Event, response: Json) -> None:
        if is_object(response.get("usage")):
            self.usage = read_usage(self._exchange, Spot(event, response, "usage"), USAGE_KEYS)
        else:
            self._flag("body-usage-missing", event)

    def _match(self, listed: list[Json]) -> dict[Item, Json]:
        """Pair the streamed items with the listed ones: by id, and what is left by kind and order."""
        matched: dict[Item, Json] = {}
        spare = list(listed)
        for key in ("id", "type"):
            for item in [item for item in self._output.items if item not in matched]:
                wanted = item.id if key == "id" else item.kind
                place = next((at for at, fields in enumerate(spare) if fields.get(key) == wanted), None)
                if place is not None:
                    matched[item] = spare.pop(place)
        return matched

    def _close(self, event: Event, item: Item, listed: Json | None, status: str, fix: Fix | None = None) -> None:
        if item.is_done:
            if listed is not None:
                item.reconcile(event, listed)
            return
        if fix is None:
            fix = self._flag("closing-event-missing", event, missing="response.output_item.done")
        for part in item.parts.values():
            part.sink.let_go()
        item.reconcile(event, item.as_told(status) if listed is None else listed, fix)
        item.finish(event)
        item.closed_by = fix
        if self._exchange.failure is not None:
            return
        done = {"type": "response.output_item.done", "output_index": item.index, "item": item.fields}
        self._sequence.add(done, fix, event)


def retype(event: Event, fix: Fix, kind: str) -> None:
    fix.set(event.data, "type", kind)
    fix.reframe(kind)
