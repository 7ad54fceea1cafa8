"""Expansion of words: quotes, variables, tildes and braces. What is unknown stays as `$NAME`."""

import re
from collections.abc import Callable

from tree_sitter import Node

from metaygn_daemon.shell.scope import WORD_BREAK, ShellState
from metaygn_daemon.shell.secret_variables import is_secret_variable
from metaygn_daemon.shell.syntax import decoded, text_of

MOST_BRACE_WORDS = 64
LONGEST_VALUE = 1 << 16  # a longer variable counts as unknown, so that `a=$a$a` cannot fill the memory

_BARE = ("word", "command_name", "number")
_LITERAL = re.compile(rb"[\w./=:,+-]+")  # as most words are: nothing in it expands
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])')
_C_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|[ntr\\'\"])")
_INDIRECT = re.compile(r"\$\{!(\w++)(?![\[*@])")  # the variable whose name another holds
_PARAMETER = re.compile(r"\$\{(\w++|[@*])(\[[^\]]*\])?(:?[-=?+]|%%?|##?|)(.*)\}", re.DOTALL)
_BRACES = re.compile(r"(?<!\$)\{([^{},]*+(?:,[^{},]*+)++)\}")
_IN_TEXT = re.compile(
    r"\\(?P<escaped>[$`\\\n])|\$(?P<name>\w+)|\$\{(?P<braced>\w+)\}"
    r"|\$\((?!\()(?P<code>(?:[^()]|\([^()]*+\))*+)\)|`(?P<ticked>[^`]*+)`"
)


def unescape(text: str) -> str:
    """Backslash escapes as printf, `echo -e` and `$'...'` read them."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] == "x":
            return chr(int(code[1:], 16))
        return chr(int(code, 8)) if code.isdigit() else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return _C_ESCAPE.sub(character, text)


def expand_text(text: str, scope: ShellState, run: Callable[[str], str], spend: Callable[[int], None]) -> str:
    """The body of a heredoc whose delimiter is not quoted."""

    def value(found: re.Match[str]) -> str:
        part = found[found.lastgroup or 0]
        if found.lastgroup == "escaped":
            return part.strip("\n")
        if found.lastgroup in ("code", "ticked"):
            return run(part)
        known = scope.lookup(part)
        spend(len(known or ""))
        return found[0] if known is None else known

    return _IN_TEXT.sub(value, text)


class Expander:
    """`substitute` runs a command or process substitution and returns what stands for its output."""

    def __init__(self, substitute: Callable[[Node, ShellState], str], spend: Callable[[int], None]) -> None:
        self._substitute, self._spend = substitute, spend
        self.secrets: list[str] = []  # the secret variables whose values it has put into words

    def words(self, node: Node, scope: ShellState) -> list[str]:
        if node.type in _BARE and _LITERAL.fullmatch(source := node.text or b""):
            return [source.decode()]
        text = self._expand(node, scope, split=True)
        words = [word for word in text.split(WORD_BREAK) if word] if WORD_BREAK in text else [text]
        if "{" in text and node.type == "concatenation" and any(part.text == b"{" for part in node.children):
            words = [word for braced in words for word in _without_braces(braced)]
            self._spend(sum(map(len, words)))
        return words

    def text(self, node: Node, scope: ShellState) -> str:
        """Without word splitting, as on the right of an assignment."""
        return self._expand(node, scope, split=False)

    def _expand(self, node: Node, scope: ShellState, *, split: bool) -> str:
        match node.type:
            case "word" | "number":
                text = text_of(node)
                if text.startswith("~"):
                    text = _with_home(text, scope)
                return _ESCAPE.sub(r"\1", text) if "\\" in text else text
            case "raw_string":
                return text_of(node)[1:-1]
            case "ansi_c_string":
                return unescape(text_of(node)[2:-1])
            case "string":
                return self._string(node, scope)
            case "concatenation" | "command_name" | "translated_string":
                return "".join([self._expand(part, scope, split=split) for part in node.children])
            case "array":
                return WORD_BREAK.join(
                    word
                    for part in node.named_children
                    if part.type != "comment"
                    for word in self.words(part, scope)
                )
            case "simple_expansion" | "expansion":
                value = self._variable(node, scope)
            case "command_substitution" | "process_substitution":
                value = self._substitute(node, scope)
            case _:
                for part in node.named_children:  # arithmetic and tests can hold substitutions
                    self._expand(part, scope, split=False)
                return text_of(node)
        self._spend(len(value))
        return (WORD_BREAK.join(value.split()) or WORD_BREAK) if split else value

    def _string(self, node: Node, scope: ShellState) -> str:
        source, offset = node.text or b"", node.start_byte
        pieces, position = [], 1
        for part in node.named_children:
            if part.type != "string_content":
                # The grammar counts blanks before an expansion as part of it.
                start = part.end_byte - offset - len((part.text or b"").lstrip())
                pieces += [_unquoted(source[position:start]), self._expand(part, scope, split=False)]
                position = part.end_byte - offset
        return "".join(pieces) + _unquoted(source[position:-1])

    def _variable(self, node: Node, scope: ShellState) -> str:
        text = text_of(node).lstrip()
        if node.type == "simple_expansion":
            value = scope.lookup(text[1:])
            if value is None and is_secret_variable(text[1:]):
                self.secrets.append(text[1:])
            return text if value is None else value
        operands = [self.text(part, scope) for part in node.named_children[1:]]
        if indirect := _INDIRECT.match(text):
            text = "${" + (scope.lookup(indirect[1]) or "!") + text[indirect.end() :]
        if not (parts := _PARAMETER.fullmatch(text)):
            return "${…}"
        name, index, operator, rest = parts.groups()
        value = scope.lookup(name)
        if value is None and is_secret_variable(name):
            return self._secret(name, operator, rest)
        if operator.endswith(("-", "=")) and not value:
            return "".join(operands)
        if value is None or (rest and not operator):
            return f"${{{name}:?}}" if operator == ":?" else f"${{{name}}}"
        if index and index[1:-1].isdecimal() and len(index) < 6:
            return "".join(value.split(WORD_BREAK)[int(index[1:-1]) :][:1])
        return _trimmed(value, operator, rest)

    def _secret(self, name: str, operator: str, rest: str) -> str:
        """It is taken to be set, so `${KEY:-no}` gives it. `${KEY:+yes}` and `${KEY:0:4}` do not."""
        if operator.endswith("+") or (rest and not operator):
            return "${…}"
        self.secrets.append(name)
        return f"${{{name}}}"


def _trimmed(value: str, operator: str, pattern: str) -> str:
    """`${path%/*}`, `${name##*.}` and the like, for patterns with one star at the far end."""
    fixed = pattern.strip("*")
    if not fixed or operator[:1] not in ("%", "#"):
        return value
    if fixed == pattern:
        return value.removesuffix(fixed) if operator[0] == "%" else value.removeprefix(fixed)
    pieces = value.split(fixed, 1) if operator in ("%%", "#") else value.rsplit(fixed, 1)
    return pieces[0] if operator[0] == "%" else pieces[-1]


def _unquoted(source: bytes) -> str:
    text = decoded(source)
    return _QUOTED_ESCAPE.sub(r"\1", text) if "\\" in text else text


def _with_home(word: str, scope: ShellState) -> str:
    user, slash, rest = word[1:].partition("/")
    if not user:
        return scope.variables.get("HOME", scope.home) + slash + rest
    if user == "root":
        return f"/root{slash}{rest}"
    return f"{scope.home.rpartition('/')[0]}/{word[1:]}" if user.isidentifier() else word


def _without_braces(word: str) -> list[str]:
    """Past the limit, a star stands for the alternatives that are left."""
    words = [word]
    while len(words) < MOST_BRACE_WORDS:
        wider = []
        for item in words:
            found = _BRACES.search(item)
            choices = found[1].split(",", MOST_BRACE_WORDS) if found else ()
            wider += [item[: found.start()] + c + item[found.end() :] for c in choices] if found else [item]
        if wider == words:
            return words
        words = wider
    return [_BRACES.sub("*", item) for item in words]
