"""Spreads a large set of cases over the tests that would each go through all of it. `just deep` still does that."""

import os
import zlib


def share_of(cases, name: str, parts: int) -> list:
    """One in `parts` of the cases, from a start that `name` decides."""
    cases = list(cases)
    return (
        cases if os.environ.get("HYPOTHESIS_PROFILE") == "deep" else cases[zlib.crc32(name.encode()) % parts :: parts]
    )
