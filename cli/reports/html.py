"""The report of `wirelint check` as the inspector's page."""

from .check import Checked
from .progress import with_progress
from .text import count_of


def checked_as_html(checked: Checked) -> str:
    # Imported here, to keep every other check's start short.
    from ...inspector import Entry, standalone_page

    pairs = with_progress(list(zip(checked.captures, checked.results, strict=True)), "Writing the page")
    entries = (Entry.of_saved(capture, checked.policy, result) for capture, result in pairs)
    title = f"check of {count_of(len(checked.results), 'exchange')}: {checked.outcome}"
    return standalone_page(entries, checked.policy, title, checked.unreadable)
