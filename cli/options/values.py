"""Parsers for the values that flags and the configuration file take."""

import re
from collections.abc import Iterable
from decimal import Decimal


def parse_size(value: object) -> int | None:
    """Parse a count above 0 with an optional binary unit: 9000, 500k, 1.5G, 32mb, 32 MiB. None if invalid."""
    found = re.fullmatch(r"(\d{1,16}(?:\.\d+(?= ?[kmg])|\.0+)?) ?([kmg]?)(?:i?b)?", str(value), re.A | re.I)
    return (found and int(Decimal(found[1]) * 1024 ** " kmg".index(found[2].lower() or " "))) or None


def split_names(values: Iterable[str]) -> list[str]:
    """Flatten the values of a repeatable flag, each of which may be a comma-separated list."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
