"""Arguments get their schema's types only where nothing is lost."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.replies import pieces
from tests.support.streams import by_event, run
from wirelint.validator import check
from wirelint.validator.markup import Caster, cast, joined

from .replies import DIALECTS, rescued, sent

INTEGER, NUMBER, STRING = ({"type": kind} for kind in ("integer", "number", "string"))


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (INTEGER, '"5"', "5"),
        (NUMBER, '"-2.50"', "-2.50"),
        ({"type": "boolean"}, '"true"', "true"),
        ({"type": "boolean"}, '"True"', None),
        ({"type": ["integer", "null"]}, '"null"', "null"),
        ({"anyOf": [{"$ref": "#/$defs/count"}, {"type": "null"}]}, '"5"', "5"),
        ({"enum": [1, 2]}, '"2"', "2"),
        (STRING, "1.10", '"1.10"'),
        ({"type": "array", "items": INTEGER}, r'"[1, \"2\"]"', "[1, 2]"),
        ({"type": "array"}, r'''"['a\nb']"''', r'["a\nb"]'),
        ({"type": "object", "additionalProperties": INTEGER}, '{"k": "1"}', '{"k": 1}'),
        (INTEGER, '"05"', None),
        (INTEGER, '"5.5"', None),
        (INTEGER, '""', None),
        (INTEGER, '"5 days"', None),
        (INTEGER, '"9007199254740993"', None),
        (INTEGER, '"true"', None),
        (NUMBER, '"0.12345678901234567890123"', None),
        (NUMBER, '"1e999"', None),
        (NUMBER, '"1e-99999999999999999999"', None),
        ({"type": ["integer", "string"]}, '"5"', None),
        ({"anyOf": [INTEGER, {}]}, '"5"', None),
        ({"$ref": "#/$defs/loop"}, '"5"', None),
        ({"type": "array"}, '"[1, 2"', None),
        ({"type": "array"}, '"one"', None),
        ({"type": "object"}, r'"{\"a\": 1, \"a\": 2}"', None),
    ],
)
def test_a_value_is_cast_only_if_nothing_is_lost(schema, value, expected):
    root = {"properties": {"x": schema}, "$defs": {"count": INTEGER, "loop": {"$ref": "#/$defs/loop"}}}
    assert cast(f'{{"y": "5", "x": {value} }}', root) == f'{{"y": "5", "x": {expected or value} }}'


_VALUES = st.recursive(
    st.integers(0, 9) | st.text('5"\\[]{},: é', max_size=4) | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", 'b"']), inner, max_size=2),
    max_leaves=5,
)


@given(st.data(), _VALUES)
def test_splits_do_not_matter_and_the_spans_add_up(data, value):
    schema = {"properties": {"a": INTEGER, 'b"': {"type": "array", "items": {"$ref": "#"}}}}
    text, caster = json.dumps(value), Caster(schema)
    spans = [span for piece in data.draw(pieces(text)) for span in caster.feed(piece)] + caster.give_up()
    assert ("".join(span.source for span in spans), joined(spans)) == (text, cast(text, schema))
    json.loads(joined(spans))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("stream", [True, False])
def test_a_call_is_cast_and_the_model_is_blamed(dialect, stream):
    capture = sent("", dialect, calls=[("edit", list(json.dumps({"edits": '[{"line": "3"}]'})))], stream=stream)
    assert [(one.rule, one.level, one.blame) for one in check(capture).findings] == [
        ("tool-arguments-mismatch", "warning", "model")
    ]
    assert rescued(capture).calls == [("edit", {"edits": [{"line": 3}]})]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_arguments_that_fit_are_not_held(dialect):
    capture = sent("", dialect, calls=[("get_weather", ['{"city', '": "Pa', "r", "i", 's", "days": 1', "2}"])])
    result = run(capture, "rescue", reads=by_event(capture))
    assert result.outputs == run(capture, reads=by_event(capture)).outputs
