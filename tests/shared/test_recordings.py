"""The validator against thousands of real exchanges."""

import random
import re

import pytest

from tests.support.streams import cut_at, run
from wirelint.validator import Level, check, repair
from wirelint.validator.faults import Wire

from . import captures

pytestmark = pytest.mark.shared


def recordings(name):
    return captures(f"recordings/{name}.jsonl.gz")


def test_no_false_alarm_on_what_openai_and_anthropic_send():
    results = [check(capture) for capture in recordings("reference")]
    assert len(results) == 3316
    assert [result.name for result in results if result.unchecked or result.reaches(Level.ERROR)] == []
    assert sum(result.reaches(Level.WARNING) for result in results) <= len(results) / 100
    replies = [result for result in results if result.dialect == "chat" and result.reply.error is None]
    assert [result.name for result in replies if any(one.blame != "model" for one in result.findings)] == []


def test_rescue_changes_nothing_more_than_repair_in_their_replies():
    assert [one.name for one in recordings("reference") if repair(one, mode="rescue")[0] != repair(one)[0]] == []


def test_the_dialect_of_each_reference_reply_shows_in_its_bytes():
    replies = [capture for capture in recordings("reference") if capture.response.status == 200]
    for capture in replies:
        result = check(capture.response.body)
        assert (result.dialect, result.reaches(Level.ERROR)) == (capture.dialect, False), capture.name


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("vllm-mlx-0.4.0/natural_stop/stream", "finish-reason-missing"),
        ("vllm-mlx-0.4.0/completions_natural/stream", "finish-reason-missing"),
        ("vllm-mlx-0.6.0/tool_cut_after_json/stream", "finish-at-limit"),
        ("vllm-mlx-0.6.0/tool_cut_after_json/nonstream", "finish-at-limit"),
        ("vllm-mlx-0.6.0/responses_length/stream", "terminal-status-wrong"),
        ("vllm-mlx-0.6.0/messages_length/stream", "finish-at-limit"),
        ("transformers-serve/natural_stop/stream", "done-missing"),
        ("transformers-serve/natural_stop/stream", "finish-reason-key-missing"),
        ("llama.cpp/responses_length/stream", "index-wrong"),
    ],
)
def test_the_ending_faults_of_real_servers_are_found(name, rule):
    (capture,) = [capture for capture in recordings("local-servers") if capture.name == name]
    assert rule in [finding.rule for finding in check(capture).findings]


def strings_in(value, path=""):
    """Each leaf, by its path without list positions."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
            yield from strings_in(item, f"{path}.{key}" if key else path)
    elif value not in (None, ""):
        yield path, value


# Repairs may change or drop these. Text and arguments are compared joined, and all else must survive as it was.
MENDED = re.compile(
    r"\.(id|item_id|object|created|created_at|model|index|content_index|sequence_number|role|type|finish_reason)$"
    r"|\.usage\.|\.content\.(closed|text|thinking)"
)


@pytest.mark.parametrize("name", ["providers", "local-servers", "reference-oddities"])
def test_repair_converges_and_loses_nothing(name):
    changed = 0
    for capture in recordings(name):
        once, before = repair(capture)
        twice, after = repair(once)
        assert (twice, [finding for finding in after.findings if finding.repair]) == (once, []), capture.name
        assert "internal-error" not in [finding.rule for finding in before.findings], capture.name
        if once == capture:
            continue
        changed += 1
        if before.reply.error:
            assert after.reply.error == before.reply.error, capture.name
        if before.reply.error or once.response.status != capture.response.status:
            continue
        assert said(after) == said(before), capture.name
        assert after.reply.usage == before.reply.usage, capture.name
        sent, delivered = (set(strings_in(Wire.of(side).objects)) for side in (capture, once))
        assert [leaf for leaf in sent - delivered if not MENDED.search(leaf[0])] == [], capture.name
    assert changed


def said(result):
    return [(c.text, c.reasoning, [(call.name, call.arguments) for call in c.calls]) for c in result.reply.choices]


@pytest.mark.parametrize("name", ["reference", "providers", "local-servers", "reference-oddities"])
def test_neither_the_fast_path_nor_the_reads_change_anything(name):
    streams = [capture for capture in recordings(name) if b"data:" in capture.response.body[:4096]]
    assert streams
    for capture in streams:
        body, rng = capture.response.body, random.Random(capture.name)
        full = run(capture, shortcut=False)
        for reads in (None, body.splitlines(keepends=True), cut_at(body, rng.sample(range(10**7), len(body) // 100))):
            result = run(capture, reads=reads)
            assert (result.findings, result.delivered) == (full.findings, full.delivered), capture.name
