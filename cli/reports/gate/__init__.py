"""The reports of `wirelint test`. They stand apart so that other commands do not import the gate."""

from .ci import run_as_junit, run_as_markdown
from .comparison import overviews_of
from .html import run_as_html
from .overview import overview_of
from .saved import ReportError, run_from_json
from .text import progress_line, result_line, run_as_text

__all__ = [
    "ReportError", "overview_of", "overviews_of", "progress_line", "result_line", "run_as_html", "run_as_junit",
    "run_as_markdown", "run_as_text", "run_from_json",
]  # fmt: skip
