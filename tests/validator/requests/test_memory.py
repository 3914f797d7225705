"""Reasoning is kept within bounds, and put back only where it came from."""

import pytest

from wirelint.validator import Capture, Request, check
from wirelint.validator.captures.examples import build_example
from wirelint.validator.dialects import DIALECTS, Draft
from wirelint.validator.faults import Wire
from wirelint.validator.protocol import Choice, Conversation, Part, Turn, Usage
from wirelint.validator.requests import Memory

from .samples import ANSWERING, ASK, ITEM, OUTPUT, REASONING, USING, dialect_of, messages, responses
from .test_adapter import sent_after
from .test_causes import SIGNED


def test_the_memory_is_bounded():
    memory, calls = Memory(), [Part.call(str(number), "f", "{}") for number in range(40)]
    for call in calls:
        memory.keep(b"scope", lambda: Conversation([]), Choice.of(reasoning="x" * 2**20, calls=[call]))
    later = Conversation([Turn("assistant", [calls[0], calls[-1]])])
    assert list(map(bool, memory.recall(b"scope", later))) == [False, True]


def remembering(dialect, parts, *, stream):
    """A memory that has seen a reply with these parts."""
    spec, memory = DIALECTS[dialect], Memory()
    draft = Draft(spec.read_request({"stream": stream}), Choice(parts, "tool_calls"), Usage(1, 1, 2), 1, 1, "m")
    wire = Wire.of_events(dialect, draft.request.body, spec.write_reply(draft))
    asked = spec.read_conversation({"responses": responses, "messages": messages}[dialect](ASK))
    memory.keep(b"a", lambda: asked, check(Capture("", Request(), wire.to_response(), dialect)).reply.choices[0])
    return memory


def restored(body, *parts, stream):
    memory = remembering(dialect_of(body), (*parts, Part.call("call_a", "weather", '{"days": 1}')), stream=stream)
    message = "The thinking block, with its signature, must be passed back"
    assert sent_after(message, body, memory=memory, client=b"b")[:1] != sent_after(message, body, memory=memory)[:1]
    return sent_after(message, body, memory=memory)[0]


@pytest.mark.parametrize("stream", [True, False])
def test_a_thinking_block_is_put_back(stream):
    thought = Part("reasoning", "Easy.", signature={"signature": "c2ln"}, pieces=(b"Ea", b"sy."))
    assert restored(messages(ASK, USING, ANSWERING), thought, stream=stream) == messages(ASK, SIGNED, ANSWERING)


@pytest.mark.parametrize("stream", [True, False])
def test_a_reasoning_item_is_put_back_before_the_words_of_its_turn(stream):
    words = {"role": "assistant", "content": "One moment."}
    thought = Part("reasoning", source=REASONING, signature={"encrypted_content": "c2ln"})
    sent = restored(responses(ASK, words, ITEM, OUTPUT), thought, stream=stream)
    assert sent == responses(ASK, REASONING, words, ITEM, OUTPUT)


def test_blocks_of_reasoning_are_joined_from_a_streams_pieces_on_the_fast_path_too():
    details = [{"type": "reasoning.text", "index": 0, "text": f"w{number} "} for number in range(20)]
    deltas = [
        {"delta.reasoning": one["text"], "delta.content": None, "delta.reasoning_details": [one]} for one in details
    ]
    signed = {"delta.content": None, "delta.reasoning_details": [details[0] | {"text": "", "signature": "c2ln"}]}
    capture = build_example("", {}, ["role", *({"text": delta} for delta in (*deltas, signed)), "text", "stopped"])
    whole = details[0] | {"text": "".join(one["text"] for one in details), "signature": "c2ln"}
    assert check(capture).reply.choices[0].parts[0].signature == {"reasoning_details": [whole]}


def test_a_short_call_id_alone_does_not_bring_back_another_conversations_reasoning():
    memory = remembering(
        "responses", (Part("reasoning", "Easy."), Part.call("call_a", "weather", '{"days":1}')), stream=False
    )
    other = responses(ASK, ITEM | {"arguments": '{"days":2}'}, OUTPUT)
    assert sent_after("The 'reasoning' item is missing", other, memory=memory) == []
