"""Serves a client of another dialect from a Chat server. What is particular to a dialect is in its `Bridge`."""

from ..dialects import Untranslatable
from .converter import Converter, ModelList, Restorer
from .reply import Translator
from .request import Translation, translate
from .routes import refusal_of_route, spec_of_listing

__all__ = [
    "Converter", "ModelList", "Restorer", "Translation", "Translator", "Untranslatable", "refusal_of_route",
    "spec_of_listing", "translate",
]  # fmt: skip
