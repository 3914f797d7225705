"""The Responses API, in OpenAI's spelling and in that of Open Responses."""

from .dialect import Responses

__all__ = ["Responses"]
