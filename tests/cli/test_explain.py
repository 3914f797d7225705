"""`wirelint explain`, from a rule's id or a client's error."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.support.cli import wirelint
from wirelint import specs
from wirelint.cli import main
from wirelint.cli.explain.examples import wrong_and_right
from wirelint.cli.explain.suspects import suspects
from wirelint.cli.explain.symptoms import symptoms
from wirelint.validator import rules

PYTHON_TRACE = """\
Traceback (most recent call last):
  File "/app/agent.py", line 88, in <module>
    for chunk in client.chat.completions.create(model=MODEL, messages=history, stream=True):
  File "/app/.venv/lib/python3.12/site-packages/openai/_streaming.py", line 46, in __iter__
    for item in self._iterator:
"""
NODE_TRACE = """
    at ChatCompletionStream.finalize (file:///app/node_modules/openai/lib/ChatCompletionStream.mjs:383:27)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
"""
STRICT_CAUSE = """\
pydantic_core._pydantic_core.ValidationError: 1 validation error for ChatCompletionChunk
choices.0.delta.tool_calls.3.index
  Field required [type=missing, input_value={'id': 'x'}, input_type=dict]

The above exception was the direct cause of the following exception:

openai.APIResponseValidationError: Data returned by API invalid for expected schema.
"""
ZOD = (
    'AI_TypeValidationError: Type validation failed: Value: {"choices":null}.\nError message: [{"code":"invalid_union",'
    '"errors":[[{"expected":"array","path":["choices"],"message":"Invalid input: expected array, received null"}]]}]'
)
QUOTED_EVENT = (
    'could not read {"id":"c","object":"chat.completion.chunk","created":1763205513,"model":"q",'
    '"choices":[{"index":0,"delta":{"content":"x"},"finish_reason":""}]}'
)


def ids(text):
    return [suspect.rule for suspect in suspects(text)]


@pytest.mark.parametrize(
    ("text", "rule_id"),
    [
        ("Stream ended without finish_reason", "finish-reason-missing"),
        ("STREAM ENDED WITHOUT FINISH_REASON", "finish-reason-missing"),
        (
            "12:00 \x1b[31mERROR\x1b[0m Stream ended\n  without finish_reason (retry 2)",
            "finish-reason-missing",
        ),
        (f"OpenAIError: missing role for choice 17{NODE_TRACE}", "role-missing"),
        ("missing role for choice", "role-missing"),
        (json.dumps({"level": "error", "msg": f"Error:\nmissing role for choice 2{NODE_TRACE}"}), "role-missing"),
        (f"{PYTHON_TRACE}AttributeError: 'NoneType' object has no attribute 'content'", "delta-missing"),
        (f"{PYTHON_TRACE}{STRICT_CAUSE}", "tool-index-missing"),
        ("'utf-8' codec can't decode byte 0xfe in position 9001: invalid start byte", "utf8-invalid"),
        ("peer closed connection without sending complete message body", "stream-truncated"),
        ("AI_NoSuchToolError: Model tried to call unavailable tool 'grep'. Available tools: ls.", "tool-undeclared"),
        (ZOD, "choices-not-a-list"),
        (QUOTED_EVENT, "finish-reason-empty"),
        ("failed to deserialize: missing field `sequence_number` at line 1 column 80", "sequence-number-missing"),
        ("Unknown tool: read_fileread_file", "tool-name-repeated"),
        ("my agent runs half a tool call", "length-overwritten"),
        (
            "APIError: wirelint: the connection broke [stream-truncated]",
            "stream-truncated",
        ),
        pytest.param("log line 7\n" * 100_000 + "missing role for choice 0", "role-missing", id="a long log"),
    ],
)
def test_the_likeliest_rule_comes_first(text, rule_id):
    assert ids(text)[0] == rule_id


CASES = yaml.safe_load((Path(__file__).parent / "errors.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("rule_id", "texts"), CASES.items(), ids=list(CASES))
def test_the_parts_of_an_error_point_to_its_rule(rule_id, texts):
    assert {text: ids(text)[:1] for text in texts} == {text: [rule_id] for text in texts}


def test_every_familys_calls_are_known_by_their_markers():
    for path in (specs.ROOT / "families").glob("*.yaml"):
        form = specs.load(f"families/{path.name}")["calls"]
        text = (form.get("open", "") + form["call"]).replace("$name", "grep").replace("$arguments", "{}")
        assert ids(text)[:1] == ["tool-call-in-text"], text


def test_a_refusal_is_shown_with_its_place_and_cause():
    text = wirelint("explain", "400 Bad Request: messages[2].refusal: Extra inputs are not permitted").stdout
    assert 'From the error: messages[2].refusal: the server does not accept "refusal" in a message.' in text


def first_lead(text):
    return json.loads(wirelint("explain", "--format=json", text).stdout)["rules"][0]


def test_a_lead_that_is_not_sure_says_so_first():
    assert wirelint("explain", "OpenAIError: read ECONNRESET").stdout.startswith("Not sure")


@pytest.mark.parametrize(
    ("text", "rule", "cure"),
    [
        ("my add-on gets status 403 from Ollama", "access-refused", "OLLAMA_ORIGINS"),
        ("LM Studio: the call from my page was blocked by CORS", "access-refused", "Enable CORS"),
        ("OpenAIError: an api_key must be set first", "access-refused", "any text"),
        ("Error code: 401 - wrong API key, see platform.openai.com", "access-refused", "base URL"),
        ("status 502 from localhost:11434", "server-failed", "NO_PROXY"),
        ("each chat with vLLM ends in a 500 error", "server-failed", "newest release"),
        ('Post "http://h/x": EOF, and ollama logs panic: bad index', "server-failed", "newest release"),
        ("vllm keeps giving me 400 errors", "request-refused", "--max-model-len"),
        ("LM Studio was unable to load the model", "server-failed", "smaller model"),
        ("sglang: HTTP 404 Not Found", "route-missing", "base URL"),
        ("could not connect to host.docker.internal:11434", "no-response", "OLLAMA_HOST=0.0.0.0"),
        ("LM Studio: ECONNREFUSED", "no-response", "Serve on Local Network"),
        ("vllm logs that the client disconnected", "client-left-in-silence", "time-out"),
        ("It failed. You might need to give the model a larger context window.", "context-exceeded", "base URL"),
        ('<think>{"name": "ls", "arguments": {}}</think>', "tool-call-in-text", "ollama_chat/"),
        ("litellm: LLM provider not provided for model m", "model-unknown", "openai/NAME"),
        ("under Ollama the agent forgets its instructions", "prompt-truncated", "OLLAMA_CONTEXT_LENGTH"),
        ("the agent's context meter shows 0", "usage-missing", "include_usage"),
        ("{%- if tools %}<tool_call>{%- endif %}", "tool-call-in-text", "parser"),
    ],
)
def test_words_with_several_causes_are_not_sure_and_get_the_common_cures(text, rule, cure):
    first = first_lead(text)
    assert (first["id"], first["sure"], cure in first["fix"]) == (rule, False, True), first["fix"]


@pytest.mark.parametrize(
    ("text", "rule", "cure"),
    [
        ("400 the prompt is too long for the model. You may need to shorten it.", "context-exceeded", "context"),
        ("mlx_lm.server aborted: insufficient memory", "server-failed", "--prompt-cache-bytes"),
        ("vllm: this tokenizer has no chat template", "request-refused", "--chat-template"),
        ("500: 900 tokens do not fit, increase the physical batch", "context-exceeded", "--ubatch-size"),
        ("litellm.UnsupportedParamsError for this model", "parameter-refused", "drop_params"),
    ],
)
def test_words_that_name_their_cause_are_sure(text, rule, cure):
    first = first_lead(text)
    assert (first["id"], first["sure"], cure in first["fix"]) == (rule, True, True), first["fix"]


def test_only_the_first_lead_can_be_sure():
    assert [one.is_sure for one in suspects("<tool_call> </think>")] == [True, False, False]


@pytest.mark.parametrize(
    "line",
    [
        "vllm: if out-of-memory errors occur, use eager mode",
        '[GIN] | 204 | 9µs | ::1 | OPTIONS "/v1/chat/completions"',
        "vllm: Access-Control-Allow-Origin: *",
    ],
)
def test_a_harmless_line_of_a_log_does_not_hide_the_error(line):
    assert ids(f"{line}\nstatus 400: the prompt is too long")[0] == "context-exceeded"


def test_an_error_with_several_causes_gets_them_all():
    assert ids("Stream ended without finish_reason")[:2] == ["finish-reason-missing", "stream-truncated"]


def test_each_measured_error_leads_back_to_its_rule():
    telling = [one for one in symptoms() if one.clients and sum(len(phrase.words) for phrase in one.phrases) > 3]
    assert len(telling) > 300
    assert [(one.rule, one.words) for one in telling[::7] if one.rule not in ids(one.words)] == []


@pytest.mark.parametrize(
    "text",
    [
        "error",
        "stream",
        "the quick brown fox jumps over the lazy dog",
        "my cat is missing",
        "???",
        "\x00\ud800",
        "process terminated by signal 9",
        "KeyError: 'HOME'",
        "panic: assignment to entry in nil map",
        "java.lang.OutOfMemoryError: Java heap space",
        "the weather service says an API key is required",
        "the model returns 500 tokens",
        f"{PYTHON_TRACE}ModuleNotFoundError: No module named 'yaml'",
        f"{PYTHON_TRACE}AttributeError: 'NoneType' object has no attribute 'group'",
        f"TypeError: Cannot read properties of undefined (reading 'map'){NODE_TRACE}",
        "ValidationError: 1 validation error for User\nname\n  Field required",
        "psycopg.OperationalError: connection to server at 127.0.0.1, port 5432 failed: Connection refused",
        "TypeError: <function run at 0x7f00> is not JSON serializable",
        "npm ERR! 404 Not Found - GET /left-pad",
        "Traceback (most recent call last):\n  File \"shop/views.py\", line 9, in order\n    row['id']\nKeyError: 'id'",
        "json: cannot unmarshal string into Go struct field Config.port of type int",
        "missing field `models` at line 9 column 3",
        '{"id": ' * 5000,
    ],
    ids=lambda text: ascii(text[-30:]),
)
def test_other_text_matches_nothing(text):
    assert ids(text) == []


def test_no_match_says_so_and_what_to_try():
    result = wirelint("explain", "disk", "quota", "exceeded")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "No match" in result.stderr
    assert re.findall(r"(?m)^  wirelint (\w+)", result.stderr) == ["proxy", "test", "check"]


def test_a_misspelt_rule_gets_a_suggestion():
    result = wirelint("explain", "finish_reason_mising")
    assert (result.exit_code, "Did you mean 'finish-reason-missing'?" in result.stderr) == (2, True)


def test_nothing_to_explain_is_an_error():
    result = wirelint("explain", stdin=" \n")
    assert (result.exit_code, "standard input" in result.stderr) == (2, True)


def test_an_error_may_be_quoted_unquoted_or_piped():
    error = "--> Stream ended without finish_reason"
    ways = [
        wirelint("explain", error),
        wirelint("explain", *error.split()),
        wirelint("explain", stdin=b"\xff " + error.encode()),
        wirelint("explain", "-", stdin=error),
    ]
    assert {(result.exit_code, result.stdout) for result in ways} == {(0, ways[0].stdout)}


def test_the_rules_come_before_anything_else():
    text = wirelint("explain", "Stream ended without finish_reason").stdout
    openings = [line.split()[0] for line in text.splitlines()[:3]]
    assert openings == [
        "Likely",
        "finish-reason-missing",
        "stream-truncated",
    ]
    assert re.findall(r"(?m)^(\w+):$", text) == ["Fix", "Wrong", "Right", "Clients", "Repair", "Next"]


def test_a_rule_is_explained_by_examples_that_differ_in_its_fault():
    text = wirelint("explain", "tool-type-missing").stdout
    wrong, right = re.search(r"(?s)Wrong:(.*)Right:(.*)Clients:", text).groups()
    assert text.startswith("tool-type-missing (error; chat)")
    assert ('"type":"function"' in wrong, '"type":"function"' in right) == (False, True)


@pytest.mark.parametrize("rule", [rule for rule in rules().values() if rule.example], ids=lambda rule: rule.id)
def test_no_two_examples_read_alike(rule):
    wrong, right = wrong_and_right(rule)
    assert wrong != right


def test_an_opt_in_repair_comes_with_its_flag():
    assert "--mode repair --repair stop-string-leaked" in wirelint("explain", "stop-string-leaked").stdout


def test_every_rule_is_explained_with_commands_that_exist():
    lines = set()
    for rule_id in rules():
        (entry,) = json.loads(wirelint("explain", rule_id, "--format", "json").stdout)["rules"]
        assert entry["id"] == rule_id
        assert entry["next"]
        lines.update(entry["next"])
    for _, name, *arguments in map(shlex.split, lines):
        main.get_command(None, name).make_context(name, arguments)


def test_the_lists_name_only_rules():
    listing = specs.load("symptoms.yaml")
    named = {*listing["commonest"], *specs.load("illustrations.yaml")}
    for entries in (listing["symptoms"], listing["fields"], *listing["clues"].values()):
        named.update(*(entry.get(key, ()) for entry in entries for key in ("rules", *listing["complaints"])))
    cases = {f"{rule.id}/{case}" for rule in rules().values() for case in rule.messages}
    assert named - set(rules()) - cases == set()


@pytest.mark.parametrize(
    ("text", "rule", "fix"),
    [
        ('level=WARN source=runner.go:131 msg="truncating input prompt" limit=4096', "prompt-truncated", "num_ctx"),
        ('[GIN] 2026/01/02 - 03:04:05 | 404 | 9µs | ::1 | POST "/chat/completions"', "route-missing", "add /v1"),
        ('INFO: 127.0.0.1:50001 - "POST /v1/v1/messages HTTP/1.1" 404 Not Found', "route-missing", "take /v1 off"),
        ("slot update_slots: id 0 | forcing full prompt re-processing", "prefix-cache-missed", "--swa-full"),
        ("vllm prints <function=read> <parameter=path>", "tool-call-in-text", "--tool-call-parser qwen3_coder"),
        ("500 tools param requires --jinja flag", "tool-refused", "llama.cpp: start it with --jinja"),
        ("404 Not Found: model 'gpt-5.5' not found, url: http://h/v1/responses", "model-unknown", "/v1/models"),
        ("There's an issue with the selected model (m). It may not exist", "model-unknown", "ANTHROPIC_BASE_URL"),
        ("codex: failed to connect to websocket: HTTP error: 404", "route-missing", "supports_websockets"),
        (
            "API Error: 400 input length and max_tokens exceed context limit: 9000 + 8000 > 16384",
            "context-exceeded",
            "lower",
        ),
        ("403 role dev is not authorized to perform bedrock:InvokeModel", "access-refused", "key"),
    ],
)
def test_a_servers_log_or_an_agents_error_gets_its_cause_and_fix(text, rule, fix):
    first = first_lead(text)
    assert (first["id"], fix in first["fix"]) == (rule, True), first["fix"]


@pytest.mark.parametrize("words", ["See the documentation", "Use another revision", "Pull the new Docker image"])
def test_a_word_that_only_looks_like_one_for_media_is_no_evidence(words):
    assert ids(f"openai.BadRequestError: 400 This is not supported. {words}.")[0] == "request-refused"


def test_a_decoders_complaint_about_a_reply_is_no_refusal():
    text = "1 validation error for ChatCompletion service_tier Input should be 'auto' or 'flex' [type=literal_error]"
    assert not any(rules()[one.rule].family == "requests" for one in suspects(text))
