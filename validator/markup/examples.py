"""Whether the words around a call present it as an example. Apart from "for example" itself, they are English."""

import re

WORDS_AFTER = 60
"""How many characters after a call `explains_an_example` reads."""

_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?]\s|[\n。]")
_ANNOUNCEMENT = re.compile(
    r"\b(let (me|us)|let's|(i|we)('ll| will| need to| should|('m| am) going to|('d| would) like to)) "
    r"(?!(\w+ )?(show|explain|illustrate|demonstrate|describe|outline|sketch|walk|give|provide|repeat|quote|print"
    r"|output|emit|respond|reply|not|never)\b)",
    re.I,
)
_CONDITION = re.compile(r"\W*(if|when|whenever|suppose)\b", re.I)
_SURE_SIGN = re.compile(
    r"\b(for (example|instance)|an example( call| of\b.*|\W*$)|e\.g|like (this|so)|such as\W*$"
    r"|(this|following) (format|syntax)"
    r"|(won't|will not|not going to|without) (actually|call|execut|run)\w*)(?!\w)"
    r"|(例如|比如|例えば|beispiel|por ejemplo|par exemple|por exemplo|esempio|например)\W*$",
    re.I,
)
_SIGN = re.compile(
    r"\b(examples?|such as|looks? like|would|could|might|syntax|template|(the|\w+'s) format|here('s| is) how|how to"
    r"|you (can|may|should|need|use|write)|(do not|don't|never|won't|will not|not going to) \w+"
    r"|said|says|wrote|writes|contains?|contained|emits?|outputs|printed)\b|^\W*(assistant|model|ai)\W*$",
    re.I,
)
"""These are also common where a model says what it is about to do: "Let me see what the file contains:"."""
_HEADING = re.compile(r"^(#+ .*\bexamples?\b|\W*(here's|(here|this|below) is) (an?|the) (\w+ )?example\b)", re.I | re.M)
_DATA = re.compile(r"\b(json|payload|object|body|schema|snippet)\b", re.I)
_READER = re.compile(r"\byou\b", re.I)
_EXPLANATION = re.compile(
    r"(this|that|the above|above)( \w+)?('s| is| was| shows) (just |only )?(an example|how|the (format|syntax))\b", re.I
)


def introduces_an_example(before: str, *, is_marked: bool, is_in_a_list: bool) -> bool:
    """`before` leads up to a call. Only its last sentence counts, unless a heading has promised an example."""
    before = before.rstrip().replace("\u2019", "'")
    sentence = _SENTENCE_END.split(before.rstrip(".!?。"))[-1]
    lead = "" if before.endswith((".", "!", "?", "。")) and not before.endswith("e.g.") else sentence
    if _SURE_SIGN.search(lead) or (not is_marked and _DATA.search(lead)):
        return True
    if _ANNOUNCEMENT.search(sentence) and not _CONDITION.match(sentence):
        return False
    return is_in_a_list or bool(
        _SIGN.search(lead) or _HEADING.search(before) or (not is_marked and _READER.search(lead))
    )


def explains_an_example(after: str) -> bool:
    return bool(_EXPLANATION.match(after))
