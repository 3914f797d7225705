"""Damage that keeps a reply's JSON valid, so that it reaches the rules and not only the parser."""

import copy
from dataclasses import replace

from wirelint.validator import Capture
from wirelint.validator.faults import Wire

ODD_VALUES = [None, True, -1, 0, 1, 2.5, 10**30, "", "x", "{}", "stop", "\ud800", [], [None], [{}], {}, {"a": []}]


def places(value):
    """Every container in `value`, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutate(capture: Capture, chance) -> Capture:
    """`chance` needs `choice` and `randint`."""
    wire = Wire.of(copy.deepcopy(capture))
    for _ in range(chance.randint(1, 3)):
        kind, events = chance.randint(0, 9), wire.events
        spots = list(places(wire.request)) if kind == 0 else [spot for e in wire.objects for spot in places(e)]
        if kind in (1, 2) and events:
            event = events.pop(chance.randint(0, len(events) - 1))
            for _ in range(chance.randint(0, 2)):
                events.insert(chance.randint(0, len(events)), copy.deepcopy(event))
        elif spots:
            holder, key = chance.choice(spots)
            if kind in (3, 4):
                del holder[key]
            else:
                other, other_key = chance.choice(spots)
                holder[key] = copy.deepcopy(other[other_key] if kind == 5 else chance.choice(ODD_VALUES))
    return replace(capture, request=replace(capture.request, body=wire.request), response=wire.to_response())
