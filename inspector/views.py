"""The four views of an exchange, as two pairs: what the client sent and the server got, and the other way round."""

from collections.abc import Sequence

from ..validator import Capture, Finding
from ..validator.captures import dialect_of
from ..validator.dialects import DIALECTS
from ..validator.protocol import Conversation, is_object
from .pairs import Pair, pair_conversations, pair_replies
from .reply import sent_reply


def conversation_of(capture: Capture) -> Conversation | None:
    spec, body = DIALECTS.get(dialect_of(capture) or ""), capture.request.body
    return spec.read_conversation(body) if spec and is_object(body) else None


def requests_of(capture: Capture, findings: Sequence[Finding]) -> Pair | None:
    """None if the request is not known, or is in no dialect."""
    client, server = capture.client_side or capture, capture.with_request(capture.sent.body)
    sent = conversation_of(client)
    got = sent if server.request == client.request else conversation_of(server)
    labels, literal = ("The client sent", "The server got"), client.dialect == server.dialect
    return sent and got and pair_conversations(sent, got, labels, findings, literal=literal)


def replies_of(capture: Capture, findings: Sequence[Finding]) -> Pair:
    client, sent = capture.client_side or capture, sent_reply(capture)
    got = sent if client.response is capture.response else sent_reply(client)
    labels, literal = ("The server sent", "The client got"), client.dialect == capture.dialect
    return pair_replies(sent, got, labels, findings, literal=literal)
