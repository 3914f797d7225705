"""The reports of `wirelint test`. They stand apart so that other commands do not import the gate."""

from .ci import run_as_junit, run_as_markdown
from .html import run_as_html
from .text import progress_line, result_line, run_as_text

__all__ = ["progress_line", "result_line", "run_as_html", "run_as_junit", "run_as_markdown", "run_as_text"]
