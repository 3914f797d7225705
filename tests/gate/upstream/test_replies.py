"""What the scripted server plays: sound unless it is told otherwise, by the validator and by the real SDKs."""

import json
from dataclasses import replace

import aiohttp
import pytest

from tests.support.sdk import READERS, openai_client, summary
from wirelint import specs
from wirelint.gate.scripts import compare
from wirelint.gate.upstream import ScriptedReply, respond, rewritten, scripted_server
from wirelint.puppet import load_scripts
from wirelint.validator import Capture, Level, Request, check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.faults.failures import FAILURES
from wirelint.validator.protocol import ParsedRequest, Part
from wirelint.validator.wire import objects_of

SCRIPTS = load_scripts()
TEXT, CALLS = (ScriptedReply.of(SCRIPTS[name]) for name in ("text-sentence", "calls-parallel"))
LEGAL = ["unsplit", "keep-alives", "unknown-fields", "crlf", "no-spaces", "data-over-lines"]
ONLY_IN = {
    "unknown-event": ["responses", "messages"],
    "azure-preamble": ["chat"],
    "empty-deltas": ["chat"],
    "refusal": ["chat", "responses", "messages"],
}
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
each_mode = pytest.mark.parametrize("stream", [True, False], ids=["stream", "body"])


def request_for(dialect, stream=True):
    spec = DIALECTS[dialect]
    asked = "Hi" if dialect == "completions" else [{"role": "user", "content": "Hi"}]
    request = {"model": "m", spec.input_key: asked, spec.limit_key: 2000, "stream": stream}
    wants_usage = stream and dialect in ("chat", "completions")
    return request | {"stream_options": {"include_usage": True}} if wants_usage else request


def checked(dialect, turn, variants=(), *, stream=True):
    request = request_for(dialect, stream)
    key = "input_schema" if dialect == "messages" else "parameters"
    declared = [{"type": "function", "name": name, key: {}} for name in {call.name for call in turn.calls}]
    request["tools"] = [{"type": "function", "function": tool} for tool in declared] if dialect == "chat" else declared
    response = respond(dialect, request, turn, variants)
    return response and check(Capture("", Request(body=request), response, dialect))


def above_notes(result):
    return [finding.rule for finding in result.findings if finding.level is not Level.NOTE]


@each_dialect
@each_mode
def test_every_script_is_sound_and_reads_back_as_it_was_written(dialect, stream):
    turns = [turn for script in SCRIPTS.values() if (turn := ScriptedReply.of(script)).calls or turn.text]
    results = [(turn, result) for turn in turns if (result := checked(dialect, turn, stream=stream))]
    assert len(results) == len(turns) or (dialect == "completions" and len(results) > 5)
    for turn, result in results:
        assert (result.findings, compare(turn.written, result.reply.choices[0])) == ((), []), turn
        assert (result.reply.choices[0].finish, result.reply.usage.input) == (
            turn.ending,
            turn.usage(ParsedRequest()).input,
        )


@pytest.mark.parametrize(
    ("variant", "dialect"),
    [(name, dialect) for name in [*LEGAL, *ONLY_IN] for dialect in ONLY_IN.get(name, DIALECTS)],
)
def test_a_legal_variant_is_legal(variant, dialect):
    result = checked(dialect, TEXT, [variant])
    (choice,) = result.reply.choices
    warnings = ["envelope-blank"] if variant == "azure-preamble" else []
    assert (result.reaches(Level.ERROR), above_notes(result)) == (False, warnings)
    assert choice.text + choice.refusal == TEXT.text


@pytest.mark.parametrize(
    ("turn", "variant", "dialect"),
    [
        *((TEXT, variant, dialect) for variant in ("at-limit", "filtered") for dialect in DIALECTS),
        *((CALLS, "at-limit", dialect) for dialect in ("chat", "responses", "messages")),
        *((CALLS, "interleaved", dialect) for dialect in ("chat", "responses")),
    ],
)
def test_other_endings_and_orders_are_legal(turn, variant, dialect):
    result = checked(dialect, turn, [variant])
    assert (above_notes(result), result.reply.choices[0].finish) == ([], rewritten(turn, [variant]).ending)


def test_a_variant_with_no_place_is_not_played():
    assert checked("messages", CALLS, ["interleaved"]) is None
    assert checked("chat", TEXT, ["crlf"], stream=False) is None
    assert checked("chat", TEXT, ["tool-id-missing"]) is None
    assert checked("completions", CALLS) is None


@each_dialect
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_never_has_a_finish_and_its_error_is_well_formed(dialect, failure):
    result = checked(dialect, TEXT, [failure])
    if (dialect, failure) == ("responses", "done-midway"):
        assert result is None
        return
    assert not any(choice.finish or choice.text == TEXT.text for choice in result.reply.choices)
    assert (result.reply.error is not None) == failure.startswith(("error", "status"))
    assert "error-malformed" not in above_notes(result)


@pytest.mark.parametrize("arguments", [{}, {"path": "/tmp/a/b"}, {"cmd": 'echo "}"'}, {"at": {"x": 12}}])
def test_no_piece_of_a_call_ends_inside_a_value(arguments):
    turn = ScriptedReply((replace(CALLS.parts[0], text=json.dumps(arguments)),))
    *body, closer = turn.pieces(0)
    assert (closer in ('"}', "}"), ":" in body[0], json.loads("".join(body) + closer)) == (True, False, arguments)


@pytest.mark.parametrize("dialect", READERS)
async def test_the_real_sdks_read_it(dialect):
    plays = [
        (ScriptedReply.of(SCRIPTS[name]), []) for name in ("reasoning", "calls-around-text", "call-nested-arguments")
    ]
    plays += [(TEXT, [name]) for name in [*LEGAL, "unknown-event"] if dialect in ONLY_IN.get(name, DIALECTS)]

    async def answer(visit):
        await visit.play(respond(visit.dialect, visit.body, turn, variants))

    async with scripted_server(answer) as origin:
        for turn, variants in plays:
            wanted = summary(turn.text, [(call.name, call.arguments) for call in turn.calls], turn.ending)
            assert await READERS[dialect](origin, request_for(dialect)) == wanted, variants


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
async def test_the_sdk_reads_its_bodies_and_its_list_of_models():
    async def answer(visit):
        await visit.play(respond(visit.dialect, visit.body, TEXT))

    async with scripted_server(answer) as origin, openai_client(origin, _strict_response_validation=True) as client:
        chat = await client.chat.completions.create(**request_for("chat", stream=False))
        completion = await client.completions.create(**request_for("completions", stream=False))
        assert [chat.choices[0].message.content, completion.choices[0].text] == [TEXT.text] * 2
        assert [model.id async for model in client.models.list()] == ["scripted"]


@pytest.mark.parametrize("path", sorted((specs.ROOT / "upstream").glob("*.yaml")), ids=lambda path: path.name)
def test_the_scenarios_fit_their_schema_which_refuses_a_slip(path):
    document = specs.validate(specs.read_document(path), "upstream.schema.json", path)
    with pytest.raises(specs.DocumentError, match="read-size"):
        specs.validate(document | {"failure": {"slip": {"summary": "", "read-size": 3}}}, "upstream.schema.json", path)


@pytest.mark.parametrize("form", [[], ["data-over-lines"], ["crlf"], ["no-spaces"]], ids=str)
def test_a_cut_call_that_is_marked_complete_is_seen_in_any_form_of_sse(form):
    said, spec = ScriptedReply((Part.call("", "f", '{"city": "Paris"}'),)), DIALECTS["responses"]
    body = respond("responses", {"stream": True}, said, ["at-limit", *form]).body
    assert spec.cut_call_marked_done(objects_of(body)) is None
    marked = respond("responses", {"stream": True}, said, ["at-limit", _mark_complete, *form]).body
    assert spec.cut_call_marked_done(objects_of(marked))["arguments"] == '{"city": "Paris'


def _mark_complete(wire):
    wire.objects[-1]["response"]["output"][0]["status"] = "completed"


def test_a_body_has_a_call_in_the_shape_of_its_tool():
    request = request_for("responses", stream=False) | {"tools": [{"type": "custom", "name": "run"}]}
    turn = ScriptedReply((Part.call("", "run", '{"input": "ls"}'),))
    (item,) = json.loads(respond("responses", request, turn).body)["output"]
    assert (item["type"], item["name"], item["input"]) == ("custom_tool_call", "run", "ls")


async def test_a_websocket_is_declined_with_426():
    async with scripted_server(None) as origin, aiohttp.ClientSession() as session:
        with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
            await session.ws_connect(f"{origin}/v1/responses")
    assert refusal.value.status == 426
