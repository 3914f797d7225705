"""Keeps credentials out of a user's command line, and out of what it prints, so that a report can show both."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...validator.privacy import REDACTED, Redactor, clean_variable

_FLAG = re.compile(r"--?[a-zA-Z][\w-]*")
_FLAG_AND_VALUE = re.compile(rf"""(?<![\w-])(?P<flag>{_FLAG.pattern}+)(?P<gap> +["']?)(?P<value>[^\s"'-][^\s"']*)""")
_JOINED_FLAG = re.compile(rf"(?P<flag>{_FLAG.pattern}=|-p)(?P<value>.+)")  # As in --db=x, or MySQL's -px.
_VARIABLE = re.compile(r"""(?<![^\s;&|("'])(?P<name>[A-Z_][A-Z\d_]*)=(?P<value>"[^"]*"|'[^']*'|[^\s;&|]+)""")
_SETTING = re.compile(r"""["']?(\d|(?i:true|false)|(\$[A-Z\d_]+\b|\$?\{|\$\(|~?/|\.\.?/|\w+://).*)["']?""", re.S)
"""A value that is no password: a switch, another variable, a placeholder, a path, or a URL that has been cleaned."""
_LONG_WORD = re.compile(r"[\w+/=.~%-]{16,}")
_FILE_NAME = re.compile(r"\.[a-z]{1,5}$")
_MIXED_WORD = re.compile(r"(?=.*[^\W\d_])(?=.*[\d!@#%^&*?+])\S{6,}")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|\Z)", re.S)


class CommandRedactor:
    """Hides the credentials of a command and of the environment wherever they recur, and whatever looks like one."""

    def __init__(self, words: Sequence[str]) -> None:
        flat = list(_flattened(words))
        named = [
            *((flag, value) for flag, value in pairwise(flat) if _is_secret_flag(flag, value)),
            *(word.partition("=")[::2] for word in flat),
            *os.environ.items(),
        ]
        secrets = (value for name, value in named if clean_variable(name, value, "") != value)
        self._redactor = Redactor(("key", secret) for secret in secrets if not _is_name(secret))
        self._passwords = sorted(set(_passwords_in(words, flat)), key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = _PRIVATE_KEY.sub(REDACTED, self._redactor.hide_in_text(text))
        for password in self._passwords:
            text = text.replace(password, REDACTED)
        text = _LONG_WORD.sub(_hide_key, _FLAG_AND_VALUE.sub(_hide_value, text))
        # With the space, a line of one word is not judged again by its look.
        return "\n".join(clean_variable("", f"{line} ", REDACTED).removesuffix(" ") for line in text.split("\n"))

    def hide_in_words(self, words: Sequence[str]) -> list[str]:
        """Redact a command. A password may be under any name, so it also loses the variables that it sets."""
        pairs = pairwise(["", *words])
        kept = (REDACTED if _is_secret_flag(flag, word) else self.hide(word) for flag, word in pairs)
        return [_VARIABLE.sub(_hide_variable, word) for word in kept]


def _flattened(words: Sequence[str]) -> Iterator[str]:
    """The words, and those of any shell command among them."""
    for flag, word in pairwise(["", *words]):
        if not (flag == "-c" and " " in word):  # In `sh -c "KEY=x agent"`, only x is the key.
            yield word
        try:
            inner = shlex.split(word)
        except ValueError:
            inner = word.split()
        yield from _flattened(inner) if inner[1:] else ()


def _passwords_in(words: Sequence[str], flat: Sequence[str]) -> Iterator[str]:
    """The arguments that could be passwords, whatever flag they follow: those that mix letters with digits or signs."""
    for flag, word in pairwise(flat):
        if joined := _JOINED_FLAG.fullmatch(word):
            flag, word = joined["flag"], joined["value"]
        elif word.startswith("-") or "=" in word.rstrip("=") or not (word in words or _FLAG.fullmatch(flag)):
            continue  # A flag, a variable, or a word of a prompt or a script.
        is_setting = flag == "-m" or "model" in flag.lower() or _SETTING.fullmatch(word)
        if _MIXED_WORD.fullmatch(word) and not (is_setting or _is_file(word)):
            yield word


def _is_file(word: str) -> bool:
    return bool(_FILE_NAME.search(word) or os.path.exists(word) or shutil.which(word))


def _is_secret_flag(flag: str, value: str) -> bool:
    is_pair = _FLAG.fullmatch(flag) and not value.startswith("-")
    is_login = flag in ("-u", "-U", "--user", "--proxy-user") and ":" in value and "://" not in value
    return is_login or bool(is_pair and clean_variable(flag, "", REDACTED))


def _is_name(word: str) -> bool:
    """Whether it is the path of a file. One may look as random as a key does."""
    return bool("/" in word and " " not in word and ":" not in word and _FILE_NAME.search(word))


def _hide_value(found: re.Match[str]) -> str:
    return found["flag"] + found["gap"] + REDACTED if _is_secret_flag(found["flag"], found["value"]) else found[0]


def _hide_variable(found: re.Match[str]) -> str:
    is_plain = _SETTING.fullmatch(found["value"]) or found["name"].endswith("MODEL")
    return found[0] if is_plain else f"{found['name']}={REDACTED}"


def _hide_key(found: re.Match[str]) -> str:
    """Without digits, a long word is more likely a name in a stack trace, such as APIConnectionError."""
    name, equals, value = found[0].partition("=")
    if not value.strip("="):
        name, equals, value = "", "", found[0]
    is_plain = len(re.findall(r"\d", value)) < 2 or _is_name(value)
    return found[0] if is_plain else name + equals + clean_variable(name, value, REDACTED)
