"""The gate on a puppet: it passes a sound parser, and finds what a faulty one loses, adds or changes."""

import base64
import gzip
import json
import re
from dataclasses import replace

import pytest

from tests.support.cli import wirelint
from wirelint.gate.scripts import close_cuts, distinct_cuts
from wirelint.puppet import family_profile, load_scripts, recital
from wirelint.specs import families

from .dialects import DIALECTS
from .harness import broken, gate, verdicts
from .model import generate
from .puppet import PuppetServer, only
from .server import Refusal, Server

OWN = """
scripts:
  half-marker:
    family: qwen3
    tokens: [<think>, Hm, </think>, Done, " for", " now", " at", " last", <tool]
    expect: {reasoning: Hm, text: Done for now at last<tool}
"""


def found(run) -> set[tuple]:
    """Each finding against a script, with its dialect and mode."""
    return {
        (outcome.id.partition("/")[0], item.stream, item.finding.rule, item.part)
        for outcome in run.outcomes
        for item in outcome.evidence
        if item.finding.rule.startswith(("output-", "length-", "usage-", "request-"))
    }


def run_command(server, *options):
    with server.in_a_thread():
        return wirelint("test", server.url, *options)


def test_a_sound_server_passes_all_that_its_family_can_say_even_when_all_is_required():
    result = run_command(
        PuppetServer(family="hermes"), "--require", "--dialect=chat", "--fail-on=warning", "--skip=prompt-*"
    )
    assert result.exit_code == 0, result.stdout
    assert "unsupported: chat/reasoning, " in result.stdout
    assert "inconclusive" not in result.stdout


async def test_a_sound_server_passes_the_reasoning_scripts_in_every_dialect():
    run = await gate(PuppetServer(), "script-reasoning-*-marker*", "script-call-after-reasoning", "script-text-lines")
    assert (run.puppet, broken(run), set(verdicts(run).values())) == ("qwen3", set(), {"pass"})
    assert {id.partition("/")[0] for id in verdicts(run)} == set(DIALECTS)


@pytest.mark.parametrize("option", ["--require=reasoning", "--only=sweep-reasoning"])
def test_to_name_what_the_family_cannot_say_is_an_error(option):
    result = run_command(PuppetServer(family="hermes"), option)
    assert (result.exit_code, "hermes has no way to write" in result.output) == (2, True)


PROSE = {
    "output-lost": lambda text: text.replace("o", ""),
    "output-added": lambda text: text and f"{text}!",
    "output-changed": lambda text: text.replace("o", "0"),
}
CALLS = {
    "output-lost": lambda calls: [],
    "output-added": lambda calls: calls * 2,
    "output-changed": lambda calls: [(name, '{"at": 1}') for name, _ in calls],
}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("rule", PROSE)
async def test_a_fault_in_one_mode_is_found_there_in_every_part(rule, dialect, stream):
    mangle = only(dialect, stream, text=PROSE[rule], reasoning=PROSE[rule], calls=CALLS[rule])
    scripts = ["script-text"] if dialect == "completions" else ["script-reasoning", "script-call-no-arguments"]
    run = await gate(PuppetServer(family="qwen3", mangle=mangle), *scripts, dialects=[dialect])
    parts = ["text"] if dialect == "completions" else ["reasoning", "text", "call"]
    assert found(run) >= {(dialect, stream, rule, part) for part in parts}
    assert {mode for _, mode, _, _ in found(run)} == {stream}


def at_a_cut(ending: bytes, **changes):
    """A fault in both modes that shows only where the limit falls just after `ending`."""

    def mangle(said, turn):
        is_there = said.finish == "length" and b"".join(turn.tokens).endswith(ending)
        return replace(said, **changes) if is_there else said

    return mangle


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
@pytest.mark.parametrize(
    ("script", "mangle", "rule", "part"),
    [
        ("text-tag", at_a_cut(b"cat <", text="cat"), "output-lost", "text"),
        ("text-split-characters", at_a_cut("☃".encode()[:2], text="Snow ?"), "output-added", "text"),
        ("text", at_a_cut(b"It", tokens=2), "output-changed", "usage"),
        ("call-before-text", at_a_cut(b"</tool_call>", finish="tool_calls"), "length-overwritten", None),
        ("call-after-text", at_a_cut(b'"Paris', text=""), "output-lost", "text"),
        ("call-nested-arguments", at_a_cut(b" -", calls=[("plot", '{"to": 0}')]), "output-changed", "call"),
    ],
)
async def test_a_fault_that_shows_at_one_cut_is_found(dialect, script, mangle, rule, part):
    run = await gate(PuppetServer(family="hermes", mangle=mangle), f"{dialect}/script-{script}")
    assert found(run) >= {(dialect, stream, rule, part) for stream in (True, False)}


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--full"], 1)])
def test_only_a_full_run_cuts_between_plain_words(options, status):
    server = PuppetServer(family="hermes", mangle=at_a_cut(b"fox", text="The"))
    assert run_command(server, "--only=chat/script-text-sentence", *options).exit_code == status


def test_a_quick_run_has_every_script_said_and_cuts_a_few():
    def mangle(said, turn):
        return replace(said, text="") if said.finish == "length" or "walruses" in said.text else said

    result = run_command(
        PuppetServer(family="hermes", mangle=mangle), "--quick", "--only=chat/script-text*", "--format=json"
    )
    failed = [one["id"] for one in json.loads(result.stdout)["scenarios"] if one["verdict"] != "pass"]
    assert failed == ["chat/script-text-other-sentence", "chat/script-text-angle"]


@pytest.mark.parametrize("family", families().values(), ids=families())
def test_every_dialect_is_cut_at_each_marker_and_on_both_sides_of_each_boundary(family):
    recitals = [said for script in load_scripts().values() if (said := recital(family, script))]
    for said in recitals:
        limits = set(distinct_cuts(said, recitals))
        assert limits <= set(close_cuts(said))
        for limit, (step, following) in enumerate(zip(said.steps, [*said.steps[1:], None], strict=True), 1):
            if following is None or (step.kind, step.call) != (following.kind, following.call):
                assert {limit, min(limit + 1, len(said.steps))} <= limits
            assert limit in limits or not (b"<" in step.token or step.ends_arguments)


async def test_a_grammar_that_forces_the_puppet_off_its_script_is_not_blamed_on_the_parser():
    def ends_after_a_call(tokens):
        return tokens[: tokens.index(b"</tool_call>") + 1] if b"</tool_call>" in tokens else tokens

    ids = ["chat/script-call", "chat/script-call-before-text", "chat/tool-parallel"]
    run = await gate(PuppetServer(grammar=ends_after_a_call), *ids)
    assert (verdicts(run), broken(run)) == (dict(zip(ids, ["pass", "unsupported", "unsupported"], strict=True)), set())
    assert run.outcomes[1].reason.endswith("it writes 24 tokens, and the script has 26")


@pytest.mark.parametrize(("city", "verdict"), [(b"Paris", "pass"), (b"Rome", "unsupported")])
async def test_a_grammar_for_json_may_add_tokens_that_the_reply_does_not_show(city, verdict):
    def grammar(tokens):
        return [b"\n", *(token.replace(b"Paris", city) for token in tokens)] if b"Paris" in tokens else tokens

    run = await gate(PuppetServer(family="hermes", grammar=grammar), "chat/script-constrained-json")
    assert (run.outcomes[0].verdict, broken(run)) == (verdict, set())


@pytest.mark.parametrize("counts_the_end_of_text", [True, False])
async def test_the_same_loss_is_the_parsers_when_the_model_kept_to_its_script(counts_the_end_of_text):
    def mangle(said, turn):
        if said.calls:
            return replace(said, text="")
        return said if counts_the_end_of_text else replace(said, tokens=len(turn.tokens))

    run = await gate(PuppetServer(mangle=mangle), "chat/script-call-before-text")
    assert found(run) == {("chat", stream, "output-lost", "text") for stream in (True, False)}


@pytest.mark.parametrize(("extra", "rule"), [(0, "usage-recounted"), (2, "output-changed")])
async def test_usage_that_comes_of_encoding_the_text_again_is_only_a_warning(extra, rule):
    profile = family_profile(families()["hermes"], load_scripts())

    def recount(said, turn):
        count = profile.count(b"".join(turn.tokens).decode())
        return replace(said, tokens=count + extra * (b"<tool_c" in turn.tokens))

    run = await gate(PuppetServer(family="hermes", mangle=recount), "chat/script-text-half-call-marker")
    assert {(rule, part) for _, _, rule, part in found(run) if part} == {(rule, "usage")}
    assert run.result == ("pass" if rule == "usage-recounted" else "fail")


@pytest.mark.parametrize("ending", [b"Paris", b"</tool_call>"])
async def test_a_parser_that_raises_is_found_behind_a_400(ending):
    def raises(said, turn):
        if turn.tokens[-1] == ending and not turn.stream:
            raise Refusal("Unterminated string.")
        return said

    run = await gate(PuppetServer(family="hermes", mangle=raises), "chat/script-call")
    assert (run.result, found(run)) == ("fail", {("chat", False, "request-failed", None)})


async def test_a_least_limit_is_no_fault():
    def vet(request, body):
        if body["max_output_tokens"] < 16:
            raise Refusal("The least limit is 16.")

    run = await gate(PuppetServer(vet=vet), "responses/script-call")
    assert (verdicts(run), broken(run)) == ({"responses/script-call": "pass"}, set())


async def test_half_a_marker_that_both_modes_lose_is_a_verdict_and_not_a_skip():
    server = PuppetServer(mangle=lambda said, turn: replace(said, text=said.text.rstrip("<")))
    [outcome] = (await gate(server, "tool-lookalike")).outcomes
    assert (outcome.verdict, outcome.reason) == ("fail", None)


async def test_a_server_that_loses_the_end_of_every_reply_is_still_known_to_have_a_puppet():
    run = await gate(PuppetServer(mangle=lambda said, turn: replace(said, text=said.text[:-2])), "chat/script-text")
    assert (run.puppet, "output-lost" in broken(run)) == ("qwen3", True)


async def test_a_model_that_happens_to_use_a_puppets_words_is_not_taken_for_one():
    server = Server(speak=lambda job: generate(job, "<think>I only need to recite it.</think>It is Paris."))
    run = await gate(server, "chat/natural-stop")
    assert (run.puppet, run.result) == (None, "pass")


@pytest.fixture
def own(tmp_path):
    (file := tmp_path / "scripts.yaml").write_text(OWN)
    return file


def test_a_users_script_passes_on_a_sound_server_and_is_cut_at_every_token(own):
    options = ["--scripts", own, "--only=script-half-marker"]
    assert run_command(PuppetServer(scripts=own), *options).stdout.endswith("PASS: 3 passed\n")
    result = run_command(PuppetServer(scripts=own, mangle=at_a_cut(b" now", text="Done")), *options)
    assert result.exit_code == 1
    assert 'output-lost: text, with a limit of 6: expected "Done for now", got "Done"' in result.stdout


def test_a_script_that_the_puppet_was_not_made_with_is_dictated(own):
    options = ["--scripts", own, "--only=script-half-marker"]
    assert run_command(PuppetServer(), *options).stdout.endswith("PASS: 3 passed\n")
    result = run_command(
        PuppetServer(mangle=lambda said, turn: replace(said, text=said.text.replace("<tool", ""))), *options
    )
    assert 'expected "Done for now at last<tool", got "Done for now at last"' in result.stdout


def test_scripts_that_only_the_puppet_has_are_an_error(own):
    result = run_command(PuppetServer(scripts=own))
    assert (result.exit_code, "the same --scripts" in result.output) == (2, True)


def test_scripts_for_a_model_that_is_no_puppet_are_an_error(own, serve):
    result = wirelint("test", serve(), "--scripts", own)
    assert (result.exit_code, "--scripts and --puppet need a puppet" in result.output) == (2, True)


def test_a_bug_report_stands_alone(tmp_path):
    server = PuppetServer(mangle=at_a_cut(b"cat <", text="cat"))
    run_command(server, "--only=chat/script-text-tag", "--format=html", "--output", tmp_path / "report.html")
    data = json.loads(re.search('type="application/json">(.*?)</script>', (tmp_path / "report.html").read_text())[1])
    packed = next(row["packed"]["report"] for row in data["rows"] if "report" in row["packed"])
    report = json.loads(gzip.decompress(base64.b64decode(packed)))
    tokens, case = (json.loads(block) for block in re.findall("```json\n(.*?)\n```", report, re.S)[:2])
    assert "".join(tokens) == "".join(case["deltas"]) == "<think>\n\n</think>\n\ncat <"
    assert case["expected"] == {"reasoning": "", "content": "cat <", "tool_calls": [], "finish_reason": "length"}
    for line in ("ran a puppet", "\nwirelint puppet qwen3 puppet\n", "\nllama-server -m ./puppet/", "\nwirelint test "):
        assert line in report


@pytest.mark.parametrize(("fatal", "scenario"), [("@@call@@", "script-text"), ("required", "script-constrained-call")])
async def test_the_request_that_kills_a_server_with_no_parser_is_the_one_blamed(fatal, scenario):
    def vet(request, body):
        nonlocal is_dead
        if is_dead := is_dead or fatal in json.dumps([body.get("messages"), body.get("tool_choice")]):
            request.transport.abort()

    def unparsed(said, turn):
        return replace(said, text=b"".join(turn.tokens).decode(errors="ignore"), calls=[], finish="stop")

    is_dead = False
    run = await gate(PuppetServer(family="hermes", vet=vet, mangle=unparsed), f"chat/{scenario}")
    [item] = [item for item in run.outcomes[0].evidence if item.finding.rule == "server-unresponsive"]
    assert fatal in item.curl
