"""The status of a call that the limit cut, in a Response."""

from ...validator.protocol import Json, Shape, as_object, as_text, objects_in, parse, shape_of
from ..server import Answer


def completed_cut_call(answer: Answer) -> Json | None:
    """A call whose arguments are unfinished, yet is `completed` in an incomplete Response or in one of its events."""
    if answer.capture.dialect != "responses" or not answer.is_cut:
        return None
    body = answer.capture.response.body
    events = [as_object(parse(line[5:])) for line in body.splitlines() if line.startswith(b"data:")]
    done = objects_in([event.get("item") for event in events if event.get("type") == "response.output_item.done"])
    responses = objects_in([event.get("response") for event in events] or [parse(body)])
    for items in (done, *(objects_in(response.get("output")) for response in responses[-1:])):
        for item in items:
            arguments = as_text(item.get("arguments"))
            is_cut = shape_of(arguments) is Shape.CUT if arguments else item is items[-1]
            if is_cut and (item.get("type"), item.get("status")) == ("function_call", "completed"):
                return item
    return None
