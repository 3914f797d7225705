"""Finds out what a server offers: where its routes are, which model to ask for, and which dialects it speaks."""

from collections.abc import Sequence
from dataclasses import replace

from ...validator import Policy, check
from ...validator.dialects import DIALECTS, MAIN
from ...validator.protocol import NO_ROUTE, quote
from ...validator.wire import dialect_of_bytes
from ..scenarios import GateError
from .answer import Answer
from .client import Client
from .listing import Listing, fetch_listing
from .session import Server, Session

_NO_ACCESS = (401, 403, 407)


async def find_server(client: Client, policy: Policy, model: str | None, wanted: Sequence[str]) -> Server:
    target, listing = client.target, await fetch_listing(client, wanted)
    problem = listing.capture.response.problem
    if problem and (model is None or not listing.capture.response.silence):
        raise GateError(f"cannot reach {target.address()}: {problem}")
    model = model or listing.first_text_model()
    if model is None:
        _expect_access(client, listing.status or 0, _complaint(listing))
        place = target.address(listing.capture.request.path)
        raise GateError(f"{place} names no model ({_complaint(listing)}); give one with --model")
    return Server(client, policy, listing, model, target.context_length or listing.context_length(model))


async def open_sessions(server: Server, wanted: Sequence[str], *, insist: bool) -> tuple[list[Session], dict[str, str]]:
    """Open a session for each `wanted` dialect that the server offers. Also return why each other one is absent."""
    sessions: list[Session] = []
    absent: dict[str, str] = {}
    for name in (name for name in wanted if name in DIALECTS):
        session = Session(server, DIALECTS[name])
        if reason := await _why_absent(session, is_expected=insist or name == MAIN.name, may_be_first=not sessions):
            absent[name] = reason
        else:
            sessions.append(session)
    other_bases = [base for base in server.client.target.bases if base != server.listing.base]
    if not sessions and other_bases and not server.listing.models and server.listing.base.endswith("/v1"):
        moved = replace(server, listing=replace(server.listing, base=other_bases[0]))
        try:
            return await open_sessions(moved, wanted, insist=insist)
        except GateError:
            pass  # Report the errors from the likelier base path, which are more useful.
    if absent and (insist or not sessions):
        raise _unanswered(server, *next(iter(absent.items())))
    return sessions, absent


def _unanswered(server: Server, dialect: str, reason: str) -> GateError:
    place = server.client.target.address(server.listing.base + DIALECTS[dialect].path)
    return GateError(f"{place} does not answer a plain request for the model {quote(server.model)}: {reason}")


async def _why_absent(session: Session, *, is_expected: bool, may_be_first: bool) -> str | None:
    """Why the server does not offer this dialect, or None if it does.

    It is enough that a streamed or a non-streamed request works. The scenarios report what is wrong with the other.
    """
    body = await session.greet(stream=False)
    if may_be_first:
        _expect_access(session.server.client, body.status, body.trouble)
    if body.status in (*NO_ROUTE, *_NO_ACCESS, 429):
        return body.trouble
    stream = await session.greet(stream=True)
    if any(_speaks(answer, is_expected) for answer in (body, stream)):
        return None
    if session.spec is MAIN and not (body.is_refusal or 0 < body.status < 400):
        # To call it "not offered" would let a server with a broken main route pass on its other dialects.
        raise _unanswered(session.server, MAIN.name, body.trouble)
    return "its reply is in another dialect" if body.status == 200 and not body.is_failure else body.trouble


def _speaks(answer: Answer, is_expected: bool) -> bool:
    """Whether the answer is in the requested dialect. Some servers send one dialect, or a web page, on any path."""
    if answer.status != 200:
        return False
    return is_expected or dialect_of_bytes(answer.capture.response.body) == answer.capture.dialect


def _expect_access(client: Client, status: int, complaint: str) -> None:
    target = client.target
    if status in _NO_ACCESS:
        variable = f"${target.key_variable}"
        advice = f"check the key in {variable}" if target.key else f"put the key in {variable}"
        raise GateError(f"{target.address()} refuses access with {complaint}; {advice}")


def _complaint(listing: Listing) -> str:
    reply = check(replace(listing.capture, dialect=MAIN.name)).reply
    return f"status {listing.status}" + (f": {quote(reply.error, 240)}" if reply and reply.error else "")
