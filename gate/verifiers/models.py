"""Verifies the response to GET /v1/models."""

from ...validator.dialects import DIALECTS
from ...validator.protocol import as_object, as_text, is_array, is_count, parse, quote
from ..scenarios import Skip, Verdict
from ..trials import Trial


async def models(trial: Trial) -> None:
    listing = trial.server.listing
    capture, status = listing.capture, listing.status or 0
    trial.captures[capture.name] = capture
    if 400 <= status < 500 or status == 501:
        raise Skip(f"refused with status {status}", Verdict.UNSUPPORTED)
    if DIALECTS[listing.dialect].required_headers:
        raise Skip("refused without Anthropic's headers", Verdict.UNSUPPORTED)
    body = as_object(parse(capture.response.body))
    entries = body.get("data")
    if status != 200:
        trial.flag("models-list-invalid", capture, reason=capture.response.problem or f"its status is {status}")
    elif not is_array(entries):
        text = quote(capture.response.body.decode(errors="replace"))
        trial.flag("models-list-invalid", capture, reason=f'it has no "data" list: {text}')
    elif not entries or len(listing.models) < len(entries):
        trial.flag("models-list-invalid", capture, reason='a model has no "id"' if entries else "it is empty")
    else:
        checks = [("object", body, "the list", '"list"', body.get("object") == "list")]
        for model in listing.models:
            place = quote(model["id"])
            checks += [
                ("object", model, place, '"model"', model.get("object") == "model"),
                ("created", model, place, "Unix time", is_count(model.get("created"))),
                ("owned_by", model, place, "a string", model.get("owned_by") == as_text(model.get("owned_by"))),
            ]
        for key, holder, place, expected, is_sound in checks:
            if not is_sound:
                facts = {"key": key, "part": key, "value": holder.get(key), "place": place, "expected": expected}
                trial.flag("models-field-invalid", capture, "default" if key in holder else "missing", **facts)
