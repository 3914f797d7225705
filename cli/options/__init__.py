"""The options that commands share, and the files that those options name."""

from .files import input_options, read_exchanges, read_request, remark
from .outputs import expect_writable, output_options, planned_reports, write_output
from .policy import Command, rule_options

__all__ = [
    "Command", "expect_writable", "input_options", "output_options", "planned_reports", "read_exchanges",
    "read_request", "remark", "rule_options", "write_output",
]  # fmt: skip
