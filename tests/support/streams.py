"""Short ways to write an exchange and to run it. Pieces are those of specs/examples.yaml."""

import json
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from wirelint.validator import Capture, Checker, Mode, Policy, Response
from wirelint.validator.captures.examples import build_example


def exchange(*items, **setting) -> Capture:
    return build_example("test", setting, list(items))


def named(name: str, capture: Capture) -> Capture:
    return replace(capture, name=name)


def timed(capture: Capture, times, end=None) -> Capture:
    """The capture with each event read at its own time."""
    reads = [[time, len(event)] for time, event in zip(times, filter(None, by_event(capture)), strict=True)]
    timing = {"head": 0, "reads": reads, "end": end or reads[-1][0]}
    return replace(capture, response=replace(capture.response, extra={"timing": timing}))


def raw(text: str) -> dict:
    return {"raw": text}


def piece(arguments: str, index=0, **more) -> dict:
    """A chunk that goes on with a call."""
    return {"city": {"function.arguments": arguments, "call.index": index, **more}}


def text(content: str, **more) -> dict:
    return {"text": {"delta.content": content, **more}}


@dataclass
class Run:
    findings: list
    delivered: Capture
    outputs: list[bytes]

    @property
    def rules(self) -> list[str]:
        return [finding.rule for finding in self.findings]

    @property
    def body(self) -> bytes:
        return self.delivered.response.body

    @property
    def events(self) -> list[dict]:
        return [json.loads(data) for data in re.findall(rb"^data: ?(\{.*)$", self.body, re.M)]


def run(capture: Capture, mode="repair", *, reads=None, shortcut=True, parser_works=False, **policy) -> Run:
    """`reads` is the body in pieces; by default it comes whole."""
    response = capture.response
    checker = Checker(
        capture.dialect,
        capture.request.body,
        mode=Mode(mode),
        policy=Policy(**policy) if policy else None,
        shortcut=shortcut,
        parser_works=parser_works,
    )
    checker.start(response.status, response.headers)
    outputs = [checker.feed(data) for data in ([response.body] if reads is None else reads)]
    outputs.append(checker.close(response.end, silence=response.silence, pace=response.pace))
    headers = {"content-type": checker.head.content_type} if checker.head.content_type else response.headers
    delivered = Response(
        checker.head.status, headers, b"".join(outputs), checker.end, response.silence, extra=response.extra
    )
    return Run(checker.findings, replace(capture, response=delivered), outputs)


def by_event(capture: Capture) -> list[bytes]:
    return [event + b"\n\n" for event in capture.response.body.split(b"\n\n")[:-1]]


def cut_at(data: bytes, points) -> list[bytes]:
    edges = [0, *sorted(point % (len(data) + 1) for point in points), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]
