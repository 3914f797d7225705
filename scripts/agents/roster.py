"""The agents: how each is pointed at a server and started, and its tool for reading a file."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

TASK = "Read word.txt and tell me the word in it."
_LIMIT = "512"
_LLM_TOOL = 'def read(path: str, limit: int = 2000) -> str:\n    "Read a file."\n    return open(path).read(limit)'


@dataclass(frozen=True)
class Launch:
    """`files` are written under the scratch HOME."""

    command: list[str]
    files: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)


class Step(NamedTuple):
    """A call that the model makes once it has read the word. `{}` in a value is the job's folder."""

    tool: str
    arguments: Mapping[str, str]
    sign: str
    """Its result holds this if it worked."""


@dataclass(frozen=True, eq=False)
class Agent:
    name: str
    package: str
    launch: Callable[[str, str, bool], Launch]
    """Takes the base URL, the key, and whether to ask for a token limit if the agent has that choice."""
    tool: str
    argument: tuple[str, str]
    """The tool's parameter, and its value with `{}` for the file."""
    dialect: str = "chat"
    number: str = "limit"
    """A parameter of the tool that takes a number, if it has one."""
    steps: tuple[Step, ...] = ()
    """The rest of a longer job, which edits list.txt."""


def _codex(url: str, _key: str, _limit: bool) -> Launch:
    config = f"""
        model = "m"
        model_provider = "local"
        [model_providers.local]
        name = "local"
        base_url = "{url}"
        env_key = "OPENAI_API_KEY"
        wire_api = "responses"
    """
    return Launch(["codex", "exec", "--skip-git-repo-check", TASK], {".codex/config.toml": config})


def _codex_with_mcp(model: str | None, url: str, _key: str, _limit: bool) -> Launch:
    """As docs/guide/agents.md starts it. With no `model`, it takes its default one."""
    provider = f'model_providers.local={{name="local",base_url="{url}"}}'
    server = f'mcp_servers.tickets={{command="python",args=["{Path(__file__).with_name("mcp_server.py")}"]}}'
    flags = ["-c", "model_provider=local", "-c", provider, "-c", server, *(["-m", model] if model else [])]
    return Launch(["codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", *flags, TASK])


def _opencode(url: str, key: str, _limit: bool) -> Launch:
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": key}, "models": {"m": {}}}
    return Launch(
        ["opencode", "run", "--pure", "--title", "t", "-m", "local/m", TASK],
        {"job/opencode.json": json.dumps({"provider": {"local": provider}})},
        {"OPENCODE_DISABLE_MODELS_FETCH": "1"},
    )


def pi(url: str, key: str, _limit: bool, model: str = "m") -> Launch:
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": key, "models": [{"id": model}]}
    return Launch(
        ["pi", "--provider", "local", "--model", model, "--no-session", "-p", TASK],
        {".pi/agent/models.json": json.dumps({"providers": {"local": provider}})},
        {"PI_OFFLINE": "1"},
    )


def _qwen(url: str, _key: str, _limit: bool) -> Launch:
    environment = {"OPENAI_BASE_URL": url, "OPENAI_MODEL": "m"}
    return Launch(["qwen", "--auth-type", "openai", "-p", TASK], environment=environment)


def _llm(url: str, key: str, limit: bool) -> Launch:
    model = {"model_id": "m", "model_name": "m", "api_base": url, "supports_tools": True, "api_key_name": "m"}
    options = ["-o", "max_tokens", _LIMIT] if limit else []
    return Launch(
        ["llm", "-m", "m", "--key", key, "--system", "Be brief.", "--functions", _LLM_TOOL, *options, TASK],
        {".config/io.datasette.llm/extra-openai-models.yaml": json.dumps([model])},
    )


def _python_script(name: str, url: str, _key: str, limit: bool) -> Launch:
    script = str(Path(__file__).with_name(name))
    return Launch(["python", "-I", script, TASK, *([_LIMIT] if limit else [])], environment={"OPENAI_BASE_URL": url})


def _claude_sdk(url: str, key: str, limit: bool, model: str | None = "m") -> Launch:
    environment = {
        "ANTHROPIC_BASE_URL": url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": key,
        **({"ANTHROPIC_MODEL": model} if model else {}),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        **({"CLAUDE_CODE_MAX_OUTPUT_TOKENS": _LIMIT} if limit else {}),
    }
    return Launch(["node", str(Path(__file__).with_name("claude_agent.mjs")), TASK], environment=environment)


TESTED_AS_CLIENTS = (
    Agent("codex", "@openai/codex", _codex, "exec_command", ("cmd", "cat {}"), "responses", "max_output_tokens"),
    Agent("opencode", "opencode-ai", _opencode, "read", ("filePath", "{}")),
    Agent("pi", "@earendil-works/pi-coding-agent", pi, "read", ("path", "{}")),
    Agent("qwen-code", "@qwen-code/qwen-code", _qwen, "read_file", ("file_path", "{}")),
    Agent("llm", "llm", _llm, "read", ("path", "{}")),
    Agent("agents-sdk", "openai-agents", partial(_python_script, "sdk_agent.py"), "read", ("path", "{}")),
)
"""The agents whose results under `--test-client` are saved in specs/agents.yaml."""

AGENTS = (
    *TESTED_AS_CLIENTS,
    Agent("claude-sdk", "@anthropic-ai/claude-agent-sdk", _claude_sdk, "Read", ("file_path", "{}"), "messages"),
    # `--client` has a library of this name, which saved results under the same name would hide.
    Agent("pydantic-ai", "pydantic-ai-slim", partial(_python_script, "pydantic_agent.py"), "read", ("path", "{}")),
)

_PATCH = "*** Begin Patch\n*** Update File: list.txt\n@@\n+eggs\n milk\n*** End Patch"
_LOOKUP = Step("mcp__tickets__lookup", {"id": "7"}, "Ticket 7")

TRANSLATED = (
    Agent(
        "claude-default",
        "@anthropic-ai/claude-agent-sdk",
        partial(_claude_sdk, model=None),
        "Read",
        ("file_path", "{}"),
        steps=(
            Step("ToolSearch", {"query": "select:NotebookEdit"}, "NotebookEdit"),
            Step("Read", {"file_path": "{}/list.txt"}, "milk"),
            Step("Edit", {"file_path": "{}/list.txt", "old_string": "milk", "new_string": "eggs\nmilk"}, "updated"),
        ),
    ),
    # Codex has other tools for each model: one that runs scripts, a search and a patch tool, or only functions.
    Agent(
        "codex-default",
        "@openai/codex",
        partial(_codex_with_mcp, None),
        "exec",
        ("input", 'text(await tools.exec_command({"cmd": "cat {}"}))'),
        number="",
        steps=(
            Step("exec", {"input": 'text(await tools.mcp__tickets__lookup({"id": "7"}))'}, _LOOKUP.sign),
            Step("exec", {"input": f'await tools.apply_patch({json.dumps(_PATCH)}); text("Patched")'}, "Patched"),
        ),
    ),
    Agent(
        "codex-gpt-5.5",
        "@openai/codex",
        partial(_codex_with_mcp, "gpt-5.5"),
        "exec_command",
        ("cmd", "cat {}"),
        number="max_output_tokens",
        steps=(
            Step("tool_search", {"query": "ticket"}, _LOOKUP.tool),
            _LOOKUP,
            Step("apply_patch", {"input": _PATCH}, "Success"),
        ),
    ),
    Agent(
        "codex-local",
        "@openai/codex",
        partial(_codex_with_mcp, "m"),
        "exec_command",
        ("cmd", "cat {}"),
        number="max_output_tokens",
        steps=(_LOOKUP, Step("exec_command", {"cmd": f"apply_patch <<'END'\n{_PATCH}\nEND"}, "Success")),
    ),
)
"""They reach a Chat server through `--upstream-dialect chat`, so their tools have the names that it sees."""
