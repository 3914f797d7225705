"""The options that commands share, and the files that those options name."""

from .config import declared_edits
from .files import input_options, read_exchanges, read_request, remark
from .injection import INJECT_ONCE, INJECT_TURN
from .outputs import expect_writable, output_options, planned_reports, write_output
from .policy import Command, rule_options, with_options
from .values import parse_size, split_names

__all__ = [
    "INJECT_ONCE", "INJECT_TURN", "Command", "declared_edits", "expect_writable", "input_options", "output_options",
    "parse_size", "planned_reports", "read_exchanges", "read_request", "remark", "rule_options", "split_names",
    "with_options", "write_output",
]  # fmt: skip
