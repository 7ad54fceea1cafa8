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
    "any arg args argv auth await body bool boolean buffer bytes cfg char conf config credential credentials "
    "creds ctx data env environ field form function hash hashed incorrect inherit input int invalid key keys "
    "lambda missing new no none not number object option optional options opts params pass passphrase passwd "
    "password passwords plain props pw pwd raw read req request required scalar schema secret secrets self "
    "settings state str string text this token tokens type unknown user val value var varchar write yes "
    "yield"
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
        if not value or value.startswith(REDACTED) or _is_code(assignment, value, found[form].decode()):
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


def _is_code(assignment: Assignment, value: str, whole: str) -> bool:
    """Whether something unquoted is an expression, rather than a value in a shell, YAML or INI file.

    `whole` is the value with any closing brackets after it.
    """
    data, start, name, operator, position = assignment
    end = position + len(value)
    ends_line = bool(_END_OF_LINE.match(data, end))
    is_argument = data[max(0, start - 2) : start].endswith((b"(", b", "))
    is_setting = not is_argument and _is_setting(assignment)
    if value[0] in "([{":
        return not (is_setting and ends_line and _is_unclosed(whole))
    if value[0] in "|>=" or value.startswith("!!"):
        return True
    if operator.startswith(":") and (name == "PASS" or data[start - 2 : start] == b"${"):
        return True  # a test's result, or a shell's expansion
    expression = _EXPRESSION.fullmatch(value.rstrip("?!:."))
    if expression is None:
        return False
    head = expression["head"]
    is_named_like_code = not _WORDS_OF_CODE.isdisjoint(words_of(head))
    if expression["call"]:
        could_be_value = (is_setting or ends_line) and not is_named_like_code and _is_unclosed(whole)
        return not could_be_value or bool(_MORE_CODE.match(data, end))
    if not is_setting and _TYPE_OF_KEY.search(head):
        return True
    if is_token(value) or operator.isspace() or name.startswith("--"):
        return False
    has_digit, has_members = any(map(str.isdigit, head)), bool(re.search(r"[.:>$].", head))
    if is_setting:
        is_reference = has_members or head.isupper() or head.lower() in _WORDS_OF_CODE
        return is_reference and is_named_like_code and not has_digit
    if has_digit and not has_members:
        return bool(_NUMBERED_NAME.fullmatch(head)) and not looks_random(head)
    if is_named_like_code or is_argument or head.isupper() or _MORE_CODE.match(data, end):
        return True
    if operator != operator.lstrip():  # as most languages write it, and INI files too
        return not (ends_line and _INI_SECTION.search(data, max(0, start - LOOK), start))
    is_word = head.isalpha() and head[1:].islower()
    is_passphrase = _is_phrase(name) and head.islower() and _MORE_WORDS.match(data, end)
    return (is_word or has_members) and not (ends_line or is_passphrase)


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
