"""What a value looks like, whatever it is called."""

import re

LOOK = 256  # a value is judged by its start, so that rejecting one has a fixed cost

_STAND_IN = re.compile(
    r"\$[{(]|\$[A-Za-z_]\w*$|\$\d$|\$env:|\{.*\}$|\{\{|#\{|<.*>$|%(?:\(\w+\))?[sqv]\b|%\w+%$|\[REDACTED\]$"
    r"|\W*$|(?:~|\.\.?|/[a-z]+)/[\w./-]*$|(?:op|vault|arn:aws):"
    r"|(?i:x+|true|false|none|null|nil|undefined|your[_ -].*|.*\.\.\.)$"
)
_CHANGE_OF_CLASS = re.compile(r"(?=[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9])")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNBROKEN = re.compile(r"[A-Za-z0-9]+")
_SHORT_WORDS = 3.3  # letters on average. Random letters change case sooner than that, and names later
_LETTER_BESIDE_DIGIT = re.compile(r"[A-Za-z][\W_]*+\d|\d[\W_]*+[A-Za-z]")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_of(name: str) -> list[str]:
    """Of snake_case, camelCase and the like, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


def looks_random(value: str) -> bool:
    """Generated strings keep changing between letters, capitals and digits; names and words do not."""
    start = value[:LOOK]
    if len(start) < 12:
        return False
    changes = len(_CHANGE_OF_CLASS.findall(start))
    if any(map(str.isdigit, start)):
        return changes >= 4
    return changes >= max(5, len(start) // 5)


def is_token(value: str) -> bool:
    """Stricter than `looks_random`: no long name, path or dated file passes for one."""
    for run in _UNBROKEN.findall(value[:LOOK]):
        words = _WORD.findall(run)
        if looks_random(run) and sum(map(len, words)) < _SHORT_WORDS * len(words):
            return True
    return False


def mixes_letters_and_digits(value: str) -> bool:
    """As most passwords do, and no word does."""
    return bool(_LETTER_BESIDE_DIGIT.search(value[:64]))


def is_stand_in(value: str) -> bool:
    """A variable, a template, a path or a blank, where a secret would go."""
    return bool(_STAND_IN.match(value[:LOOK]))
