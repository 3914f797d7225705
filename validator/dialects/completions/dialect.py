"""A Completions reply differs from a Chat reply only in what a choice holds, and in the rules that apply."""

from ..chat import Chat
from .spec import COMPLETIONS
from .text import Text


class Completions(Chat):
    spec = COMPLETIONS
    editor_class = None
    message_class = Text
    chunk_kind = body_kind = "text_completion"
    id_prefix = "cmpl-"
