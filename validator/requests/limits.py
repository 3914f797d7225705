"""Works out, from the numbers in a refusal, which token limit the server would accept."""

import re

LIMIT_KEYS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_NUMBER = r"\d{1,3}(?:,\d{3})+|\d{2,9}"
_STATED_LIMIT = re.compile(
    r"(?:(?P<strict>less than|below|<)|at most|up to|(?:more|greater) than|or equal to|exceeds?|[<≤]=?|\d >"
    r"|(?<![\w.])[01](?:, | and| to| \(inclusive\) to)|maximum|max_model_len|limit)"
    r"(?: (?:the|model's|allowed|value|limit|maximum|output|tokens|number|of|is))*[ :=`'(]*"
    rf"(?P<number>{_NUMBER})(?![\w-])(?P<open> \(exclusive)?",
    re.I,
)
_WINDOWS = (
    re.compile(rf"\d > ({_NUMBER})"),
    re.compile(rf"(?:context (?:length|window|size|limit)|max_model_len|max_total_tokens)\D{{0,20}}({_NUMBER})", re.I),
)
_TOTAL = re.compile(rf"(?:requested(?: about)?|total of(?: at least)?) ({_NUMBER}) tokens")
_PROMPT = re.compile(rf"({_NUMBER}) (?:\+|input tokens|(?:tokens )?(?:in|from) (?:the|your) (?:input|messages|prompt))")
_ASKED = re.compile(
    rf"(?:too large:|\d \+) ({_NUMBER})|({_NUMBER}) (?:output tokens|(?:tokens )?(?:in|for) the (?:completion|output))"
)
_IS_A_GUESS = re.compile(r"at least \d|upper bound")


def stated_limit(said: str, asked: int) -> int | None:
    """The highest limit that the refusal states below the one `asked` for."""
    stated = (_count(one["number"]) - bool(one["strict"] or one["open"]) for one in _STATED_LIMIT.finditer(said))
    return max((limit for limit in stated if limit < asked), default=None)


def quoted_limit(said: str) -> int | None:
    """The requested limit as the refusal quotes it, for when the request itself is not known."""
    found = _ASKED.search(said)
    return _count(found[1] or found[2]) if found else None


def room_beside_prompt(said: str, asked: int) -> int | None:
    """The tokens that the prompt leaves of the context, if it fits alone but not with the limit `asked` for."""
    window = next(filter(None, (pattern.search(said) for pattern in _WINDOWS)), None)
    total, prompt = _TOTAL.search(said), _PROMPT.search(said)
    if not (window and asked in map(_count, re.findall(_NUMBER, said))):
        return None
    if _IS_A_GUESS.search(said):  # vLLM stops counting as soon as the prompt and the limit do not fit.
        return asked // 2
    taken = _count(total[1]) - asked if total else _count(prompt[1]) if prompt else 0
    room = _count(window[1]) - taken
    return room if taken > 0 and 0 < room < asked else None


def _count(number: str) -> int:
    return int(number.replace(",", ""))
