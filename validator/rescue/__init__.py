"""The repairs that rewrite what a reply says: calls and reasoning lifted out of its text, and arguments cast.

They run behind the outbox, on events that the checks have already made sound, and they judge nothing: the checks report
the same faults in every mode, from the whole reply.
"""

from ..dialects import Dialect
from .chat import ChatEditor
from .editor import REPAIRS, Editor, Part
from .messages import MessagesEditor
from .responses import ResponsesEditor

_EDITORS: dict[str, type[Editor]] = {"chat": ChatEditor, "responses": ResponsesEditor, "messages": MessagesEditor}


def editor_for(dialect: Dialect, *, expects_reasoning: bool) -> Editor | None:
    """None unless one of these repairs is on."""
    editor = _EDITORS.get(dialect.spec.name)
    is_wanted = editor and any(map(dialect.exchange.will_repair, REPAIRS.values()))
    return editor(dialect, expects_reasoning=expects_reasoning) if editor and is_wanted else None


__all__ = ["Editor", "Part", "editor_for"]
