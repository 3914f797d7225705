"""Converts a tokenizer between tokenizer.json and a GGUF file's metadata, since a puppet's folder holds both.

Here "description" is the contents of tokenizer.json, and metadata keys lack their `tokenizer.ggml.` prefix.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from gguf import TokenType

from ... import specs
from ...validator.protocol import Json, as_object
from ..errors import PuppetError

_ADDED = (TokenType.CONTROL, TokenType.USER_DEFINED, TokenType.UNKNOWN)
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
_LOOKS_SPECIAL = re.compile(r"<[|｜].*[|｜]>")  # noqa: RUF001 (llama.cpp's converter goes by this too.)
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
_LITERAL = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}


def to_description(metadata: Json, notes: list[str]) -> Json:
    """Convert GGUF metadata to the contents of tokenizer.json. What cannot be kept is added to `notes`."""
    kind, tokens = metadata.get("model"), _distinct(metadata.get("tokens", ()))
    if kind not in ("gpt2", "llama", "gemma4") or not tokens:
        raise PuppetError(f"its tokenizer is of the kind {kind!r}, and only BPE and SentencePiece are supported")
    types: list[int] = metadata.get("token_type", [TokenType.NORMAL] * len(tokens))
    added = [
        {"id": n, "content": tokens[n], **_LITERAL, "special": one != TokenType.USER_DEFINED}
        for n, one in enumerate(types)
        if one in _ADDED
    ]
    ids = {token: n for n, token in enumerate(tokens)}
    model: Json = {"type": "BPE", "vocab": ids}
    if "merges" in metadata:  # The first token of a pair may be a space.
        pairs = ((merge, merge.index(" ", 1)) for merge in metadata["merges"])
        model["merges"] = [(merge[:at], merge[at + 1 :]) for merge, at in pairs]
    else:
        model["merges"] = _merges_by_score(ids, metadata["scores"], types)
    description: Json = {"version": "1.0", "added_tokens": added, "model": model}
    if metadata.get("add_bos_token", kind == "llama" or metadata.get("pre") == "llama-bpe"):
        start: int = metadata["bos_token_id"]
        description["post_processor"] = _adding(tokens[start], start)
    if kind != "gpt2":
        model["byte_fallback"] = True
        return description | _marking_spaces(adds_one=metadata.get("add_space_prefix", kind == "llama"))
    known = _pretokenizers()
    rule = next((one for name, one in known.items() if metadata.get("pre") in (name, *one.get("also", ()))), None)
    if rule is None:
        notes.append(f"how it splits words ({metadata.get('pre')!r}): tokenizer.json splits them as Llama 3 does")
    rule = rule or known["dbrx"]
    splits = [
        {"type": "Split", "pattern": {"Regex": one}, "behavior": "Isolated", "invert": False} for one in rule["split"]
    ]
    model["ignore_merges"] = rule.get("whole_words", False)
    return description | {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splits, _BYTE_LEVEL]},
        "decoder": _BYTE_LEVEL,
    }


def to_metadata(description: Json, notes: list[str]) -> Json:
    """Convert tokenizer.json to GGUF metadata, without the BOS and EOS ids. What cannot be kept is added to `notes`."""
    model, added = description["model"], {one["id"]: one for one in description.get("added_tokens") or ()}
    tokens = tokens_of(description)
    merges = [one.split(" ") if isinstance(one, str) else one for one in model.get("merges", ())]
    falls_back = not is_byte_level(description)

    def type_of(n: int, token: str) -> int:
        if n in added:
            return (
                TokenType.CONTROL if added[n]["special"] or _LOOKS_SPECIAL.fullmatch(token) else TokenType.USER_DEFINED
            )
        return TokenType.BYTE if falls_back and _BYTE.fullmatch(token) else TokenType.NORMAL

    metadata: Json = {"tokens": tokens, "token_type": [int(type_of(n, token)) for n, token in enumerate(tokens)]}
    if not falls_back:
        pre = _name_of_pretokenizer(description)
        if pre is None:
            notes.append("how it splits words: puppet.gguf splits them as Llama 3 does")
        return metadata | {"model": "gpt2", "pre": pre or "dbrx", "merges": list(map(" ".join, merges))}
    ranks = {"".join(pair): -float(rank) for rank, pair in reversed(list(enumerate(merges)))}
    scores: Json = dict(model["vocab"]) if model["type"] == "Unigram" else ranks
    return metadata | {
        "model": "llama",
        "scores": [float(scores.get(token, -1e9)) for token in tokens],
        "add_space_prefix": adds_a_space(description),
    }


def tokens_of(description: Json) -> list[str]:
    """The vocabulary in id order, as tokenizer.json spells it."""
    model = description["model"]
    if model.get("type") == "Unigram":
        by_id = {n: token for n, (token, _) in enumerate(model["vocab"])}
    elif "merges" in model:
        by_id = {n: token for token, n in model["vocab"].items()}
    else:
        raise PuppetError("its tokenizer is neither BPE nor SentencePiece")
    by_id |= {one["id"]: one["content"] for one in description.get("added_tokens") or ()}
    if max(by_id) > len(by_id) + 2**16:
        raise PuppetError(f"its tokenizer has {len(by_id)} tokens, but ids up to {max(by_id)}")
    return [by_id.get(n, f"[PAD{n}]") for n in range(max(by_id) + 1)]


def is_byte_level(description: Json) -> bool:
    return any(step["type"] == "ByteLevel" for step in _steps(description, "pre_tokenizer", "decoder"))


def adds_a_space(description: Json) -> bool:
    """Whether a space is put before a text, as SentencePiece does."""
    steps = _steps(description, "normalizer", "pre_tokenizer")
    return any(
        one["type"] == "Prepend" or one.get("prepend_scheme", "never") != "never" or one.get("add_prefix_space")
        for one in steps
    )


def _steps(description: Json, *stages: str) -> Iterator[Json]:
    for stage in filter(None, map(description.get, stages)):
        lists = (stage[key] for key in ("normalizers", "pretokenizers", "decoders") if key in stage)
        yield from next(lists, [stage])


def _name_of_pretokenizer(description: Json) -> str | None:
    known, splits = _pretokenizers(), list[str]()
    for step in _steps(description, "pre_tokenizer"):
        if step["type"] == "ByteLevel":
            splits += known["gpt-2"]["split"] if step.get("use_regex", True) else []
        else:
            splits.append(r"\p{N}" if step["type"] == "Digits" else as_object(step.get("pattern")).get("Regex", ""))
    names = [name for name, rule in known.items() if rule["split"] == splits]
    takes_whole_words = bool(description["model"].get("ignore_merges"))
    return min(names, key=lambda name: known[name].get("whole_words", False) != takes_whole_words, default=None)


def _merges_by_score(ids: dict[str, int], scores: list[float], types: list[int]) -> list[tuple[str, str]]:
    """Derive BPE merges from SentencePiece scores, which prefer the pair that makes the best-scoring token."""
    plain = sorted(
        (token for token, n in ids.items() if types[n] == TokenType.NORMAL), key=lambda one: -scores[ids[one]]
    )
    pairs = ((token[:at], token[at:]) for token in plain for at in range(1, len(token)))
    return [pair for pair in pairs if pair[0] in ids and pair[1] in ids]


def _marking_spaces(*, adds_one: bool) -> Json:
    decoders: list[Json] = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
    ]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] if adds_one else []
    marking = {
        "type": "Metaspace",
        "replacement": "▁",
        "prepend_scheme": "first" if adds_one else "never",
        "split": False,
    }
    return {"pre_tokenizer": marking, "decoder": {"type": "Sequence", "decoders": decoders}}


def _adding(start: str, n: int) -> Json:
    first, second = (
        [{"SpecialToken": {"id": start, "type_id": 0}}, {"Sequence": {"id": one, "type_id": 0}}] for one in "AB"
    )
    special = {start: {"id": start, "ids": [n], "tokens": [start]}}
    return {"type": "TemplateProcessing", "single": first, "pair": first + second, "special_tokens": special}


def _distinct(tokens: Iterable[str]) -> list[str]:
    """Replace empty, repeated and non-UTF-8 tokens with padding. GGUF allows them, but tokenizer.json does not."""
    seen: dict[str, None] = {}
    for n, token in enumerate(tokens):
        is_usable = token and token not in seen and (token.isascii() or not re.search("[\udc80-\udcff]", token))
        seen[token if is_usable else f"[PAD{n}]"] = None
    return list(seen)


@cache
def _pretokenizers() -> dict[str, Json]:
    return specs.load("pretokenizers.yaml")
