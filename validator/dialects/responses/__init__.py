"""The Responses API, in OpenAI's spelling and in that of Open Responses."""

from .convert import item_events
from .convert import scatter as scatter_response
from .dialect import Responses

__all__ = ["Responses", "item_events", "scatter_response"]
