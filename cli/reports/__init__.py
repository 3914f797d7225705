"""Findings as text, JSON, JUnit, Markdown and HTML."""

from .check import CHECK_FORMATS, Checked, overall_result, page_notes
from .clients import client_lines
from .finding import finding_lines, fix_lines, level_word
from .progress import with_progress
from .summary import Summary
from .text import as_json, count_of, some_of, summary_lines, tally_line, totals_line, verdict

__all__ = [
    "CHECK_FORMATS", "Checked", "Summary", "as_json", "client_lines", "count_of", "finding_lines", "fix_lines",
    "level_word", "overall_result", "page_notes", "some_of", "summary_lines", "tally_line", "totals_line", "verdict",
    "with_progress",
]  # fmt: skip
