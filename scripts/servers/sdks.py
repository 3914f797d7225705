"""What the real SDKs make of a server's streams, directly and through the proxy."""

import json
import re
import signal
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import anthropic
import openai

from wirelint.gate import load_scenarios
from wirelint.validator.dialects import DIALECTS

from .subjects import WIRELINT

_OPTIONS = {"api_key": "none", "max_retries": 0, "timeout": 600}


def try_helpers(url: str, model: str, dialects: tuple[str, ...], record: Path) -> list[dict]:
    """For each dialect and kind of reply: how the SDK ends with and without repair, and what report mode names."""
    rows = []
    with _proxy(url, "report", record) as reporting, _proxy(url, "repair") as repairing:
        for dialect in dialects:
            for case, body in _requests(dialect, model):
                endings = {"direct": _ending(dialect, reporting, body), "repaired": _ending(dialect, repairing, body)}
                rows.append({"dialect": dialect, "case": case, **endings})
    report = subprocess.run([*WIRELINT, "check", record, "--format=json"], capture_output=True, check=False).stdout
    for row, exchange in zip(rows, json.loads(report)["exchanges"], strict=True):
        row["rules"] = [finding["rule"] for finding in exchange["findings"]]
    return rows


def _requests(dialect: str, model: str) -> Iterator[tuple[str, dict]]:
    spec, prompts = DIALECTS[dialect], {scenario.name: scenario.prompt for scenario in load_scenarios()}
    cases = {"text": prompts["natural-stop"], "non-ascii": prompts["non-ascii"]}
    cases["cut"] = replace(prompts["sweep-text"], limit=4)
    if dialect in ("responses", "messages"):
        cases |= {"call": prompts["tool-auto"], "two calls": prompts["tool-parallel"]}
    for case, prompt in cases.items():
        body = {"model": model, spec.limit_key: prompt.limit}
        body |= {key: value for key, value in prompt.written(spec, stream=True).items() if value is not None}
        body.pop("temperature", None)
        yield case, body | {"extra_body": {"temperature": 0}}


def _ending(dialect: str, url: str, body: dict) -> str:
    read = {"chat": _chat, "completions": _completions, "responses": _responses, "messages": _messages}[dialect]
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(url, body)
    except Exception as error:  # On a stream that it cannot follow, a helper fails in any way at all.
        return f"raises {type(error).__name__}"


def _chat(url: str, body: dict) -> str:
    with openai.OpenAI(base_url=f"{url}/v1", **_OPTIONS) as client:
        return _finishes(list(client.chat.completions.create(stream=True, **body)))


def _completions(url: str, body: dict) -> str:
    """The SDK has no helper for this route, so the chunks are joined by their id as a client would."""
    with openai.OpenAI(base_url=f"{url}/v1", **_OPTIONS) as client:
        return _finishes(list(client.completions.create(stream=True, **body)))


def _finishes(chunks: list) -> str:
    if len(ids := {chunk.id for chunk in chunks}) > 1:
        return f"{len(ids)} ids"
    finishes = [choice.finish_reason for chunk in chunks for choice in chunk.choices if choice.finish_reason]
    return " ".join(finishes) or "no finish"


def _responses(url: str, body: dict) -> str:
    with openai.OpenAI(base_url=f"{url}/v1", **_OPTIONS) as client, client.responses.stream(**body) as stream:
        *_, last = stream
        # get_final_response() raises on any incomplete response, OpenAI's too.
        return (last.response if last.type == "response.incomplete" else stream.get_final_response()).status


def _messages(url: str, body: dict) -> str:
    with anthropic.Anthropic(base_url=url, **_OPTIONS) as client, client.messages.stream(**body) as stream:
        return stream.get_final_message().stop_reason or "no finish"


@contextmanager
def _proxy(upstream: str, mode: str, record: Path | None = None) -> Iterator[str]:
    command = [*WIRELINT, "proxy", "--upstream", upstream, "--mode", mode, "--port=0"]
    if record:
        record.unlink(missing_ok=True)
        command += ["--record", str(record)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            found = next(filter(None, (re.search(r"Listening on (\S+)/v1", line) for line in process.stdout)), None)
            if found is None:
                raise OSError("the proxy did not start")
            yield found[1]
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
