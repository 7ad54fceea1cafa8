"""The words and values by which code can be tied to a failure or to a request."""

import re

_WORD = re.compile(r"[A-Z]?[a-z]{2,}|\d+")
_COMMON_WORD = re.compile(r"assert(?:ion)?|error|expect(?:ed)?|equal|tests?|spec|self|def|the|and|not|for")

STRING = r"""(?<!\\)"(?:[^"\\]|\\.)*+"|(?<!\\)'(?:[^'\\]|\\.)*+'|`[^`$]*+`"""
NUMBER = r"(?<![\w.])-?\d[\d_]*+(?:\.\d++)?"
_LITERAL = re.compile(rf"{STRING}|{NUMBER}")
_TRUTH = re.compile(r"\b(?:[Tt]rue|[Ff]alse|None|null|nil|undefined)\b")
# What may stand around literals in a value that computes nothing.
_WRAPPING = re.compile(
    r"\b(?:Ok|Some|Decimal|BigDecimal|new|vec|String::from|(?:List|Optional|Map|Set)\.of|Arrays\.asList)\b"
    r"|\.(?:to_string|to_owned|into)\(\)|\[\]\w+|\b\w+:|\b(?:[LlfFdDn]|[uif](?:8|16|32|64|size))\b|[\s()\[\]{},:;!]"
)


def vocabulary(text: str) -> set[str]:
    """The words and numbers that could tell one test from another."""
    return {word for word in map(str.lower, _WORD.findall(text)) if not _COMMON_WORD.fullmatch(word)}


def literals(code: str) -> list[str]:
    """Strings without their quotes, and numbers in their plainest spelling."""
    return [_value(literal) for literal in _LITERAL.findall(code)]


def shape(code: str) -> str:
    """Code without its values."""
    return _TRUTH.sub("§", _LITERAL.sub("§", code))


def is_constant(expression: str) -> bool:
    rest = _WRAPPING.sub("", shape(expression))
    return set(rest) == {"§"}


def has_value(text: str, value: str) -> bool:
    """Whether the value stands whole in the text: 100 is not in 1000 or in 100.5."""
    if value not in text:  # spares compiling a pattern
        return False
    return bool(re.search(rf"(?<![\w.]){re.escape(value)}(?:\.0+)?(?!\w|\.\d)", text))


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text))


def _value(literal: str) -> str:
    if literal[0] in "\"'`":
        return literal[1:-1]
    return re.sub(r"\.0+$", "", literal.replace("_", ""))
