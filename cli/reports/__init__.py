"""Findings as text, JSON, JUnit, Markdown and HTML."""

from .check import Checked, checked_as_json, checked_as_junit, checked_as_markdown, checked_as_text, outcome
from .clients import client_lines
from .html import checked_as_html
from .progress import with_progress
from .summary import Summary
from .text import as_json, count_of, finding_lines, level_word, some_of, summary_lines, verdict

__all__ = [
    "Checked", "Summary", "as_json", "checked_as_html", "checked_as_json", "checked_as_junit", "checked_as_markdown",
    "checked_as_text", "client_lines", "count_of", "finding_lines", "level_word", "outcome", "some_of", "summary_lines",
    "verdict", "with_progress",
]  # fmt: skip
