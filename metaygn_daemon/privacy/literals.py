"""Reading what follows `name =`, and telling a literal value from code."""

import re
from typing import NamedTuple

from metaygn_daemon.privacy.names import is_variable
from metaygn_daemon.privacy.rule import REDACTED, Span
from metaygn_daemon.privacy.values import LOOK, is_token, looks_random, word_set, words_of

_VALUE = re.compile(
    rb"""\\"(?P<escaped>[^"\\\n]*)|[bru@]?"(?P<double>(?:[^"\\\n]|\\.)*+)|[bru]?'(?P<single>[^'\n]*)"""
    rb"""|`(?P<tick>[^`\n]*)|(?P<bare>(?:[^\s"'`\\&,;]|[&,;](?![\w. -]{1,40}=)(?=[^\s"'`\\&]))++)"""
)
_AFTER_STRING = re.compile(r"[,;] | [+%.] |\)+(?:[ .,;:]|$)")  # the quote closed a label: input("Password: ")
_END_OF_LINE = re.compile(rb"[ \t]{0,40}(?:[\r\n]|\\[rn]|$)|[ \t]{1,40}#")
_MORE_CODE = re.compile(rb"""[,;)}"']|[ ][=|&?+{}]""")
_MORE_WORDS = re.compile(rb"(?: [a-z]{2,20}){2,30}(?![^\r\n])")
_INI_SECTION = re.compile(rb"(?m)^\W{0,12}\[[\w .-]{1,40}\]\r?$")

_EXPRESSION = re.compile(
    r"[&*!@:-]{0,2}(?P<head>[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*)(?P<call>[(\[<].*)?"
)
_TYPE_OF_KEY = re.compile(r"(?:Private|Secret|Signing)Key")  # their names have digits: Ed25519PrivateKey
_NUMBERED_NAME = re.compile(r"(?:\w*_)?(?:password|key|token|secret)\d|[uif]\d+|[a-z]+\d?_[a-z_]+\d?")
# Code names a secret by what it is or by where it comes from. A password has no reason to.
_WORDS_OF_CODE = word_set(
    "arg args argv auth body bool boolean buffer bytes cfg char conf config credential credentials creds ctx "
    "data env environ field form function hash hashed input int key keys number object option optional "
    "options opts params pass passphrase passwd password passwords plain props pw pwd raw req request "
    "required scalar schema secret secrets self settings state str string text this token tokens type user "
    "val value var varchar"
)
# These are code only on their own: `TrustNoOne` is a password.
_KEYWORDS = word_set(
    "any await incorrect inherit invalid lambda missing new no none not read unknown write yes yield"
)


class Assignment(NamedTuple):
    data: bytes
    start: int  # of its name
    name: str
    operator: str
    position: int  # where its value begins


def literal_of(assignment: Assignment) -> tuple[str, Span] | None:
    """The start of the value, and where all of it is. None for an expression."""
    data, position = assignment.data, assignment.position
    found = _VALUE.match(data, position, position + LOOK)
    if found is None:
        return None
    form = found.lastgroup or ""
    value, start = found[form].decode(), found.start(form)
    if form == "bare":
        value = value.removesuffix("):").rstrip(")}")
        if not value or value.startswith(REDACTED):
            return None
        if _Unquoted(assignment, value, found[form].decode()).is_code():
            return None
    elif _AFTER_STRING.match(value):
        return None
    if found.end() >= position + LOOK - 1:
        return value, (_VALUE.match(data, position) or found).span(form)
    end = start + len(value)
    if form == "bare" and _is_phrase(assignment.name) and (words := _MORE_WORDS.match(data, end)):
        end = words.end()
    return value, (start, end)


def _is_phrase(name: str) -> bool:
    return name.lower().endswith(("phrase", "mnemonic"))


class _Unquoted:
    """An expression, or else a value in a shell, YAML or INI file. Its surroundings tell which."""

    def __init__(self, assignment: Assignment, value: str, with_brackets: str) -> None:
        self._data, self._start, self._name, self._operator, position = assignment
        self._value, self._with_brackets = value, with_brackets
        self._end = position + len(value)
        self._before = self._data[max(0, self._start - 2) : self._start]
        self._ends_line = bool(_END_OF_LINE.match(self._data, self._end))
        self._code_follows = bool(_MORE_CODE.match(self._data, self._end))
        self._is_argument = self._before.endswith((b"(", b", "))
        self._is_setting = _is_setting(assignment)

    def is_code(self) -> bool:
        if self._value[0] in "([{":
            return not (self._is_setting and self._ends_line and _is_unclosed(self._with_brackets))
        if self._value.startswith(("|", ">", "=", "!!")):
            return True
        if self._operator.startswith(":") and (self._name == "PASS" or self._before == b"${"):
            return True  # a test's result, or a shell's expansion
        expression = _EXPRESSION.fullmatch(self._value.rstrip("?!:."))
        if expression is None:
            return False
        if expression["call"]:
            return self._is_call(expression["head"])
        if self._is_setting:
            return self._is_reference(expression["head"])
        return self._is_name(expression["head"])

    def _is_call(self, head: str) -> bool:
        if _is_named_like_code(head) or self._code_follows or not _is_unclosed(self._with_brackets):
            return True
        return not (self._is_setting or self._ends_line)

    def _is_reference(self, head: str) -> bool:
        """Where a value is the rule, only what plainly names another variable is code."""
        if is_token(head):
            return False
        is_one_word = head.lower() in _WORDS_OF_CODE or head.lower() in _KEYWORDS
        is_shaped_so = is_one_word or _has_members(head) or head.isupper()
        is_named_so = _is_named_like_code(head) and not _has_digit(head)
        if self._is_argument:  # as in configure(SECRET_KEY=key)
            return is_shaped_so or is_named_so
        return is_shaped_so and is_named_so

    def _is_name(self, head: str) -> bool:
        """Of a variable or a type, or else a word of a sentence."""
        if _TYPE_OF_KEY.search(head):
            return True
        if is_token(head) or self._operator.isspace() or self._name.startswith("--"):
            return False
        if _has_digit(head) and not _has_members(head):
            return bool(_NUMBERED_NAME.fullmatch(head)) and not looks_random(head)
        if _is_named_like_code(head) or head.isupper() or self._is_argument or self._code_follows:
            return True
        if self._operator.startswith((" ", "\t")):  # as most languages write it, and INI files too
            section = _INI_SECTION.search(self._data, max(0, self._start - LOOK), self._start)
            return not (section and self._ends_line)
        if self._ends_line or (_is_phrase(self._name) and _MORE_WORDS.match(self._data, self._end)):
            return False
        return _has_members(head) or (head.isalpha() and head[1:].islower())


def _is_named_like_code(head: str) -> bool:
    return head.lower() in _KEYWORDS or not _WORDS_OF_CODE.isdisjoint(words_of(head))


def _has_members(head: str) -> bool:
    return any(mark in head[1:] for mark in ".:>$")


def _has_digit(head: str) -> bool:
    return any(map(str.isdigit, head))


def _is_setting(assignment: Assignment) -> bool:
    """As in the environment, a Java properties file or a connection string, which hold no code."""
    data, start, name, operator, _ = assignment
    if is_variable(name):
        return operator.rstrip() in ("=", ":")
    is_property = "." in name.strip(".") and not name.startswith(("self.", "this."))
    return operator == "=" and (is_property or data[start - 1 : start] == b";")


def _is_unclosed(value: str) -> bool:
    """A bracket in the middle that nothing closes is one more character of a password."""
    return not value.endswith(("(", "[", "{", "<")) and not any(bracket in value for bracket in ")]}>")
