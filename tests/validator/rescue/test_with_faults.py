"""Rescue mode on replies that also have a fault in their form."""

from dataclasses import replace

import pytest

from tests.support.streams import run
from tests.validator.test_promises import faults_found
from wirelint.validator.faults import FAULTS, Wire

from .replies import Got, rescued, sent

CALL = ("get_weather", ['{"days"', ': "', "2", '"}'])


def with_faults(capture, *names):
    wire = Wire.of(capture)
    assert all(FAULTS[name].inject(wire) for name in names)
    return replace(capture, response=wire.to_response())


@pytest.mark.parametrize(
    ("dialect", "fault"), [("chat", "tool-index-gap"), ("responses", "index-wrong"), ("messages", "index-missing")]
)
def test_an_index_that_is_left_wrong_gives_the_same_reply_on_the_fast_path(dialect, fault):
    capture = with_faults(sent(["<think>", *"abc", "</think>", *"def"], dialect, calls=[CALL]), fault)
    repairs = {FAULTS[fault].rule: False}
    full, fast = (run(capture, "rescue", shortcut=shortcut, repairs=repairs) for shortcut in (False, True))
    assert (fast.findings, fast.delivered) == (full.findings, full.delivered)


@pytest.mark.parametrize("tools", [["get_weather"], ["get_weather", "get_weather_map"]])
def test_a_polluted_name_that_is_sent_again_is_the_same_name(tools):
    declared = {name: {"type": "object", "properties": {"days": {"type": "integer"}}} for name in tools}
    capture = with_faults(sent("", calls=[CALL], tools=declared), "tool-name-repeated", "tool-name-polluted")
    assert rescued(capture) == Got(calls=[("get_weather", {"days": 2})])
    assert faults_found(capture, "rescue") == faults_found(capture, "report")


@pytest.mark.parametrize("swap", [bytes.partition, bytes.rpartition])
def test_a_name_that_is_polluted_only_once_is_the_same_name(swap):
    capture = with_faults(sent("", calls=[CALL]), "tool-name-repeated")
    before, _, after = swap(capture.response.body, b'"get_weather"')
    body = before + b'"get_weather<|channel|>commentary"' + after
    capture = replace(capture, response=replace(capture.response, body=body))
    assert rescued(capture) == Got(calls=[("get_weather", {"days": 2})])
    assert faults_found(capture, "rescue") == faults_found(capture, "report")


def test_a_finding_names_the_tool_whether_or_not_the_name_was_cleaned():
    capture = with_faults(sent("", calls=[CALL], stream=False), "tool-name-polluted")
    assert faults_found(capture, "rescue") == faults_found(capture, "report")
