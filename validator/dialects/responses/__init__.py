"""The Responses API, in OpenAI's spelling and in that of Open Responses."""

from .convert import scatter as scatter_response
from .dialect import Responses

__all__ = ["Responses", "scatter_response"]
