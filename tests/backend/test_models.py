"""What differs between models: templates, call formats and tokenizers."""

import json
import threading
import time
from pathlib import Path

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from wirelint.backend.errors import StartupError
from wirelint.backend.generation import Engine, Tuning, load_model, plan_conversation

from .harness import HELLO, chat_request, serving
from .models import CHATML, WEATHER, build_tiny_model, dictate, token_id

CALL = {
    "id": "call_1",
    "type": "function",
    "function": {"name": "get_weather", "arguments": '{"city": "Paris"}'},
}
HISTORY = [
    {"role": "developer", "content": "Be brief."},
    *HELLO,
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": "Sunny"},
]


def prompt_for(folder: Path, template: str, **fields) -> str:
    model = load_model(Path(build_tiny_model(folder, template=template)), "tiny")
    request = chat_request(**{"messages": HISTORY, "tools": [WEATHER]} | fields)
    return plan_conversation(model, request.conversation(), request.options())[0].text


def edit_json(path: Path, **changes) -> None:
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_template_without_tools_gets_them_as_text(tmp_path):
    prompt = prompt_for(tmp_path, CHATML)
    assert prompt.startswith("<|im_start|>system\nBe brief.\n\nYou can call these tools:\n")
    assert json.dumps(WEATHER["function"]) in prompt
    assert 'assistant\n<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>' in prompt
    assert "user\n<tool_response>\nSunny\n</tool_response>" in prompt
    assert "You can call" not in prompt_for(tmp_path, CHATML, tool_choice="none")


def test_a_template_with_tools_gets_them_as_data(tmp_path):
    template = (
        "{{ tools[0].function.name }} {{ messages[0].role }} <tool_call> "
        "{% for tool_call in messages[2].tool_calls %}{{ tool_call.name }}"
        "{{ tool_call.function.arguments.city }} {{ tool_call.id == messages[3].tool_call_id }}{% endfor %}"
    )
    assert prompt_for(tmp_path, template) == "get_weather system <tool_call> Paris True"


LATE_SYSTEM = [
    {"role": role, "content": text}
    for role, text in [("system", "A"), ("developer", "B"), ("user", "C"), ("assistant", "D"), ("developer", "E")]
]


@pytest.mark.parametrize(
    ("late", "role"),
    [("{{ m.role }}:{{ m.content }}|", "system"), ("{{ raise_exception('Not first.') }}", "user"), ("", "user")],
)
def test_a_later_system_message_is_never_lost(tmp_path, late, role):
    template = (
        "{% for m in messages %}{% if m.role == 'system' and not loop.first %}"
        + late
        + "{% else %}{{ m.role }}:{{ m.content }}|{% endif %}{% endfor %}"
    )
    assert (
        prompt_for(tmp_path, template, messages=LATE_SYSTEM, tools=[]) == f"system:A\n\nB|user:C|assistant:D|{role}:E|"
    )


def test_chat_template_kwargs_are_variables_of_the_template(tmp_path):
    fields = {"reasoning_effort": "low", "chat_template_kwargs": {"mood": "calm", "enable_thinking": False}}
    assert prompt_for(tmp_path, "{{ mood }} {{ enable_thinking }} {{ reasoning_effort }}", **fields) == "calm False low"


def test_a_template_without_a_system_role(tmp_path):
    template = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}" + CHATML
    assert prompt_for(tmp_path, template, tools=[]).startswith("<|im_start|>user\nBe brief.\n\nHello<|im_end|>")


async def test_a_native_format_is_parsed_by_mlx_lm_and_gives_way_to_json_when_forced(tmp_path):
    model = build_tiny_model(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", tool_parser_type="glm47")
    clock = {"type": "function", "function": {"name": "now"}}
    async with serving(model) as client:
        free = await client.reply(tools=[clock], **dictate("Hello", "<tool_call>", *"now", "</tool_call>"))
        forced = await client.reply(tools=[clock], tool_choice=clock, **dictate("<tool_call>"))
    assert (free["content"], free["calls"], free["finish"]) == ("Hello", [("now", "{}")], "tool_calls")
    assert (forced["calls"], forced["finish"]) == ([("now", "{}")], "tool_calls")


@pytest.mark.parametrize(
    "parser",
    ["function_gemma", "kimi_k3", "minicpm5", "mistral", "pythonic"],
)
async def test_calls_can_be_forced_between_any_markers(tmp_path, parser):
    model = build_tiny_model(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", tool_parser_type=parser)
    bias = {token_id("<think>"): -100, token_id("t"): -100, token_id("["): 50, token_id("P"): 50}
    async with serving(model) as client:
        body = await client.body(tools=[WEATHER], tool_choice=WEATHER, logit_bias=bias, temperature=0)
    (choice,) = body["choices"]
    function = choice["message"]["tool_calls"][0]["function"]
    assert (function["name"], json.loads(function["arguments"])) == ("get_weather", {"city": "Paris"})
    assert (choice["message"]["content"], choice["finish_reason"]) == (None, "tool_calls")


async def test_a_sentencepiece_tokenizer(tmp_path):
    model = build_tiny_model(tmp_path)
    pieces = [*(f"<0x{byte:02X}>" for byte in range(256)), "▁", "▁Hi", "▁there", "a"]
    tokenizer = Tokenizer(models.BPE({p: token for token, p in enumerate(pieces)}, [], byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    )
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    script = [257, 258, 0xC3, 0xA9, tokenizer.token_to_id("<|im_end|>")]
    said = dictate() | {"logit_bias": {token: 100 - 4 * rank for rank, token in enumerate(script)}}
    async with serving(model) as client:
        assert (await client.reply(**said))["content"] == "Hi thereé"
        assert (await client.body("/v1/completions", prompt="a", **said))["choices"][0]["text"] == " Hi thereé"
        forced = await client.reply(tools=[WEATHER], tool_choice=WEATHER, temperature=0)
    assert json.loads(forced["calls"][0][1])["city"] in ("Paris", "Tokyo")


async def test_a_token_that_the_network_has_no_row_for(tmp_path):
    model = build_tiny_model(tmp_path)
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokenizer.add_special_tokens([f"<image{number}>" for number in range(10)])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    async with serving(model) as client:
        status, error = await client.refusal(messages=[{"role": "user", "content": "<image9>"}])
    assert (status, error["param"]) == (400, "messages")


def test_the_engines_thread_has_ended_before_a_failure_to_load_is_raised():
    """Python would otherwise shut down while MLX cleans up after the thread, and the process would abort."""
    local, threads = threading.local(), []

    class SlowToCleanUp:
        def __del__(self):
            time.sleep(0.05)

    def load():
        threads.append(threading.current_thread())
        local.state = SlowToCleanUp()
        raise StartupError("no")

    with pytest.raises(StartupError):
        Engine(load, Tuning())
    assert not threads[0].is_alive()


def test_code_in_a_model_is_never_run(tmp_path):
    build_tiny_model(tmp_path, model_file="custom.py")
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(StartupError, match="cannot load the model 'tiny'"):
        load_model(tmp_path, "tiny")
    assert not (tmp_path / "ran").exists()
