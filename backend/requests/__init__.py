"""Dialects in: what each accepts, the 400 for what it does not, and the conversation that it asks for."""

from .chat import ChatRequest
from .completions import CompletionRequest
from .messages import CountRequest, MessagesRequest
from .request import ConversationRequest, Request
from .responses import Offer, ResponsesRequest

__all__ = [
    "ChatRequest", "CompletionRequest", "ConversationRequest", "CountRequest", "MessagesRequest", "Offer", "Request",
    "ResponsesRequest",
]  # fmt: skip
