"""The blueprint of a family's own puppet, whose weights hold its scripts."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from gguf import TokenType

from ...specs import Family
from ...validator.protocol import Json
from ..errors import PuppetError
from ..identity import NO_CUE, repertoire
from ..like import Tokenizer, to_description
from ..pieces import BYTE_LETTERS
from ..profile import FENCE, Profile, cues_of, family_profile
from ..recitals import Recital
from ..script import Script
from ..template import template_message, template_result
from .blueprint import Blueprint
from .proof import prove, prove_readback
from .table import Line, make_table
from .weights import Scripts, Weights, make_weights

_MAX_STEPS = 1000
_INSTRUCTIONS = "Follow the user's cue. " * 40


def family_blueprint(family: Family, scripts: Mapping[str, Script]) -> Blueprint:
    recitals, profile = repertoire(family, scripts), family_profile(family, scripts)
    for name, said in recitals.items():
        if len(said.steps) > _MAX_STEPS:
            raise PuppetError(f"script {name} has {len(said.steps)} tokens, and a puppet recites at most {_MAX_STEPS}")
        if early := [end for end in family.ends if end.encode() in said.tokens]:
            raise PuppetError(f"script {name} goes on after {early[0]}, which ends the turn")
    ids, cues = profile.grid.ids, cues_of(recitals)
    metadata = _metadata(profile, {*family.markers, *cues.values()})
    tokenizer = Tokenizer(to_description(metadata, []))
    cue_ids = {name: ids[cue.encode()] for name, cue in cues.items()}
    lines = {name: Line(cue_ids.get(name), [ids[token] for token in said.with_end]) for name, said in recitals.items()}
    fence = [ids[token] for token in FENCE]
    fenced = [name for name in recitals if name in scripts and scripts[name].response_format is not None]
    lines |= {name: _with_fence(lines[name], recitals[name], fence) for name in fenced}
    table = make_table(lines, tokenizer.encode(profile.template.prompt_end()))
    ends = [ids[end.encode()] for end in family.ends]
    weights = make_weights(
        profile.grid, Scripts(table, [*cue_ids.values()], ends[0], fence, [cue_ids[name] for name in fenced])
    )
    _prove(weights, profile, recitals, scripts, tokenizer.encode)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
    settings |= {**profile.template.tokens, "chat_template": family.chat_template}
    return Blueprint(
        family.name, profile, weights, tokenizer.text.encode(), metadata, settings, ends, family.servers["ollama"]
    )


def long_prompt(profile: Profile, ask: str, script: Script | None, before: Recital) -> str:
    """Render a demanding test prompt: instructions, the script's tools, and an earlier turn with another cue."""
    calls = [replace(call, id=f"call{n:05}") for n, call in enumerate(before.reply.calls)]
    messages: list[Json] = [
        {"role": "system", "content": _INSTRUCTIONS},
        {"role": "user", "content": before.cue},
        template_message("assistant", before.reply.text, calls=calls),
        *(template_result(call.id, call.name, "Done.") for call in calls),
        {"role": "user", "content": ask},
    ]
    return profile.template.render(
        messages, [{"type": "function", "function": t} for t in (script.tools if script else ())]
    )


def _metadata(profile: Profile, visible: set[str]) -> Json:
    family, ids = profile.family, profile.grid.ids
    kinds = dict.fromkeys(family.special, TokenType.CONTROL) | dict.fromkeys(visible, TokenType.USER_DEFINED)
    added = {token.encode(): kind for token, kind in kinds.items()}
    return {
        "model": "gpt2",
        "pre": "llama-bpe",
        "tokens": [
            token.decode() if token in added else "".join(map(BYTE_LETTERS.__getitem__, token)) for token in ids
        ],
        "token_type": [int(added.get(token, TokenType.NORMAL)) for token in ids],
        "merges": ["Ġ Ġ"],  # Loaders refuse a BPE vocabulary with no merge at all.
        "bos_token_id": ids[(family.start or family.special[0]).encode()],
        "eos_token_id": ids[family.end.encode()],
        "add_bos_token": family.start is not None,
    }


def _with_fence(line: Line, said: Recital, fence: list[int]) -> Line:
    """Let the script go on inside a code fence, which llama.cpp's grammar demands of some families."""
    start = next((n for n, step in enumerate(said.steps) if step.kind == "text"), len(said.steps))
    *tokens, end = line.tokens
    fenced = [*tokens[:start], *fence, *tokens[start:]]
    inside = [(fenced[:n], fenced[n]) for n in range(start + len(fence), len(fenced))]
    return replace(line, detours=[*inside, ([*fenced, fence[0]], end)])


def _prove(
    weights: Weights,
    profile: Profile,
    recitals: dict[str, Recital],
    scripts: Mapping[str, Script],
    encode: Callable[[str], list[int]],
) -> None:
    for name, said in recitals.items():
        script = scripts.get(name)
        before = recitals.get((script and script.after) or "") or recitals["identity"]
        prompts = [profile.template.render([{"role": "user", "content": "Hi." if name == NO_CUE else said.cue}])]
        prompts += [] if name == NO_CUE else [long_prompt(profile, f"Say {said.cue} now.", script, before)]
        for prompt in prompts:
            prove(weights, profile.grid, encode(prompt), said.with_end, f"recite script {name}")
    prove_readback(weights, profile, encode)
