"""The request readers, one for each dialect. Each turns a body into a conversation, or refuses it with a 400."""

from .chat import ChatRequest
from .completions import CompletionRequest
from .messages import CountRequest, MessagesRequest
from .request import ConversationRequest, Request
from .responses import Offer, ResponsesRequest

__all__ = [
    "ChatRequest", "CompletionRequest", "ConversationRequest", "CountRequest", "MessagesRequest", "Offer", "Request",
    "ResponsesRequest",
]  # fmt: skip
