"""Checks that more than one dialect needs."""

from .arguments import Arguments
from .calls import check_calls, declared_name
from .cutter import Cutter
from .ending import CUT_SHORT, Ending
from .envelope import Envelope
from .errors import check_error_status, find_error, read_error
from .exchange import Exchange, Fix
from .reasons import meaning_of, reason_elsewhere, tells_of_failure
from .schema import check_schema
from .sink import Repeat
from .text import END_TOKENS, check_text
from .typed_events import made_event, read_type, require
from .usage import UsageKeys, check_final_usage, read_usage

__all__ = [
    "CUT_SHORT", "END_TOKENS", "Arguments", "Cutter", "Ending", "Envelope", "Exchange", "Fix", "Repeat", "UsageKeys",
    "check_calls", "check_error_status", "check_final_usage", "check_schema", "check_text", "declared_name",
    "find_error", "made_event", "meaning_of", "read_error", "read_type", "read_usage", "reason_elsewhere", "require",
    "tells_of_failure",
]  # fmt: skip
