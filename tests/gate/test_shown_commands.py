"""A command and its output lose their credentials, and nothing that is needed to read them or to run it again."""

import pytest

from wirelint.gate import CommandRedactor


@pytest.mark.parametrize(
    "words",
    [
        ["agent", "--api-key", "hunter2222"],
        ["agent", "--api-key=hunter2222"],
        ["env", "HF_TOKEN=hunter2222", "agent"],
        ["sh", "-c", "agent --token 'hunter2222' ask"],
        ["curl", "-H", "Authorization: Bearer hunter2222"],
        ["agent", "https://me:hunter2222@example.com/"],
        ["env", "DB=hunter2222", "agent"],
        ["sh", "-c", "cd /srv && DB='my hunter2222' agent"],
        ["curl", "-u", "me:hunter2222"],
        ["agent", "--config", '{"api_key": "hunter2222"}'],
        ["agent", "--db", "hunter2222"],
        ["agent", "--db=hunter2222"],
        ["agent", "login", "me", "hunter2222"],
        ["mysql", "-phunter2222"],
        ["agent", "--pwd", "hunter"],
        ["agent", "--pwd=hunter"],
        ["agent", "--db", "$hunter2222"],
        ["env", "DB=$hunter2222", "agent"],
        ["sh", "-c", "sshpass -p hunter2222 ssh box agent"],
    ],
)
def test_a_credential_in_a_command_is_hidden(words):
    shown = CommandRedactor(words).hide_in_words(words)
    assert (shown[0], "hunter2222" in " ".join(shown), "[redacted]" in " ".join(shown)) == (words[0], False, True)


def test_a_shell_command_loses_only_its_credential():
    words = ["sh", "-c", "HF_TOKEN=hunter2222 serve --port 8000"]
    assert CommandRedactor(words).hide_in_words(words)[2] == "HF_TOKEN=[redacted] serve --port 8000"


def test_a_credential_of_the_command_or_the_environment_is_hidden_in_its_output(monkeypatch):
    monkeypatch.setenv("MY_SECRET", "swordfish99")
    key = "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----"
    shown = CommandRedactor(["agent", "--password", "hunter2222"]).hide(f"hunter2222 swordfish99\n{key}\nDone")
    assert shown == "[redacted] [redacted]\n[redacted]\nDone"


@pytest.mark.parametrize("password", ["hunter2", "p@ssword", "Tr0ub4dor&3", "gehéim!"])
def test_a_password_under_any_flag_is_hidden_in_the_output(password):
    shown = CommandRedactor(["agent", "--db", password]).hide(f"cannot log in with '{password}'")
    assert shown == "cannot log in with '[redacted]'"


def test_a_stack_trace_is_kept():
    text = "openai.APIConnectionError: No route.\n    at process.processTicksAndRejections (node:internal/x:95:5)"
    assert CommandRedactor(["node", "agent.js", "--db", "hunter2"]).hide(text) == text


def test_a_prompt_and_a_script_keep_their_words():
    words = ["python3", "-c", "import base64; print(base64.b64encode(b'a'))", "What is the sha256 of README.md?"]
    assert CommandRedactor(words).hide_in_words(words) == words


@pytest.mark.parametrize(
    "text",
    [
        "llama-server -m /tmp/a1b2c3d4e5f6g7h8/puppet.gguf --max-tokens 100 --no-auth --port 8000",
        "node dist/myAgentRunner2024.js --model Qwen2.5-Coder-32B-Instruct",
        "dist/myAgentRunner.js",
        "timeout 60 python3 agent2.py -m qwen3:8b --small-model=gpt-4o-mini --url=http://127.0.0.1:8000/v1 {model}",
        "codex exec --sandbox read-only -c model_provider=local2 --output-format stream-json --seed 12345678",
        "env DEBUG=1 HOME=/tmp/home OPENAI_MODEL=qwen3 BASE=$OPENAI_BASE_URL ASK={prompt} python -u agent.py",
    ],
)
def test_the_rest_is_kept(text):
    redactor = CommandRedactor(text.split())
    assert (redactor.hide(text), redactor.hide_in_words(text.split())) == (text, text.split())
