"""A coverage-guided search for crashes in the SSE parser, the validator and the file readers.

Arguments go to libFuzzer: `python scripts/fuzz.py -max_total_time=120`.
"""

import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["wirelint"]):
    from tests.support.mutations import mutate
    from tests.support.pastes import ANY, DOUBTFUL, STREAM, as_bytes
    from tests.support.streams import cut_at, run
    from tests.validator.test_recorders import FORMS
    from wirelint.validator import CaptureError, read_captures, repair, rules
    from wirelint.validator.captures.examples import wrong_example
    from wirelint.validator.captures.readers import read_file

EXAMPLES = [wrong_example(rule) for rule in rules().values() if rule.example]
TRACE = "* Trying\n> POST /v1/messages HTTP/1.1\n< HTTP/1.1 200\n< a: b\n<\n2\r\n{}\r\ncurl: (18) closed\n"


class Chance:
    """Lets the fuzzer's bytes make the choices that `mutate` would leave to chance."""

    def __init__(self, data: bytes) -> None:
        self.randint = atheris.FuzzedDataProvider(data).ConsumeIntInRange

    def choice(self, options):
        return options[self.randint(0, len(options) - 1)]


def check_reply(capture) -> None:
    whole = run(capture)
    assert "internal-error" not in whole.rules, whole.findings
    body = capture.response.body
    split = run(capture, reads=cut_at(body, range(0, len(body), 37)), shortcut=False)
    assert (split.findings, split.delivered) == (whole.findings, whole.delivered)


def check_file(data: bytes) -> None:
    with suppress(CaptureError):
        for capture in read_file(data, partial=len(data) % 4 == 0).captures:
            repaired, result = repair(capture)
            assert "internal-error" not in [finding.rule for finding in result.findings], result
            read_captures(repaired.to_line())


def fuzz(data: bytes) -> None:
    """The first byte picks the target, and the second the example whose request is used."""
    if len(data) < 2:
        return
    target, example, rest = data[0] % 3, EXAMPLES[data[1] % len(EXAMPLES)], data[2:]
    if target == 0:
        check_reply(replace(example, response=replace(example.response, body=rest)))
    elif target == 1:
        check_file(rest)
    else:
        check_reply(mutate(example, Chance(rest)))


with tempfile.TemporaryDirectory() as corpus:
    for number, example in enumerate(EXAMPLES):
        for target, seed in enumerate([example.response.body, example.to_line(), bytes(range(40))]):
            Path(corpus, f"{target}-{number}").write_bytes(bytes([target, number]) + seed)
    pastes = [damage(EXAMPLES[0].response.body.decode()) for damage in (ANY | STREAM | DOUBTFUL).values()]
    for number, seed in enumerate([*pastes, *FORMS.values(), TRACE]):
        Path(corpus, f"file-{number}").write_bytes(b"\1\0" + as_bytes(seed))
    atheris.Setup([*sys.argv, corpus], fuzz)
    atheris.Fuzz()
