"""Split PowerShell into statements, stages and words. What is left open ends with the text."""

import re
from typing import NamedTuple


class Variable(NamedTuple):
    name: str  # with its scope, as in env:PATH


class Group(NamedTuple):
    """`(…)`, `$(…)` or `@(…)`, which stands for its output."""

    statements: list["Statement"]


class Block(NamedTuple):
    statements: list["Statement"]


class Method(NamedTuple):
    owner: "Part | None"  # None for a type, as in [IO.File]::Delete(…)
    name: str  # in lower case
    arguments: list["Word"]


Part = str | Variable | Group | Block | Method


class Word(NamedTuple):
    parts: list[Part]
    bare: str = ""  # its text, if it has no quotes or expansions and so can be a name or an operator


class Statement(NamedTuple):
    stages: list[list[Word]]
    then: str  # ";", "&&" or "||"


_BLANK = re.compile(r"(?:[^\S\n]|`\r?\n|<\#(?:(?!\#>).)*+(?:\#>)?|\#[^\n]*+)++", re.DOTALL)
_JOINER = re.compile(r"&&|\|\||[;\n]")
_PIPE = re.compile(r"\|\s*+")
_CLOSER = re.compile(r"[)}]")
_OPERATOR = re.compile(r"[\d*]?>>?(?:&\d)?|[,&]|\+?=")
_TEXT = re.compile(r"""(?:[^\s;|&,(){}'"`$>@]|@(?![({'"]))++""")
_VARIABLE = re.compile(r"\$(?:\{([^{}]*+)\}|((?:[A-Za-z]++:(?=\w))?\w++))")
# A cast is dropped, but for one to [bool], after which the value can no longer be seen.
_TYPE = re.compile(r"\[(?!bool\]\$)[A-Za-z][\w.]*+(?:\[\])?\](?=::|\s*+[$(])")
_MEMBER = re.compile(r"(?:\.|::)([A-Za-z]\w*+)(\()?|\[-?\d++\]")
_ASSIGNS = re.compile(r"\+?=")
_GROUP = re.compile(r"[$@]?\(")
_BLOCK = re.compile(r"@?\{")
_LITERAL = re.compile(r"@'\s*?\n((?:(?!\n'@).)*+)(?:\n'@)?|'((?:[^']|'')*+)'?", re.DOTALL)
_QUOTE = re.compile(r'@"[^\S\n]*+\n|"')
_QUOTED_TEXT = re.compile(r'[^"`$\n]++')
_ESCAPE = re.compile(r'`(.)|"(")', re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": ""}


def parse(source: str) -> list[Statement]:
    parser = _Parser(source)
    statements = []
    while not parser.is_done():  # a stray bracket ends nothing
        statements += parser.statements()
    return statements


class _Parser:
    def __init__(self, source: str) -> None:
        self._source, self._at = source, 0

    def is_done(self) -> bool:
        return self._at >= len(self._source)

    def statements(self) -> list[Statement]:
        """Up to the bracket that closes them."""
        statements: list[Statement] = []
        stages: list[list[Word]] = [[]]
        while not (self.is_done() or self._take(_CLOSER)):
            if self._take(_BLANK):
                continue
            if joiner := self._take(_JOINER):
                if stages[-1] and stages[-1][-1].bare == ",":
                    continue  # a list goes on in the next line
                statements.append(Statement(stages, joiner[0].replace("\n", ";")))
                stages = [[]]
            elif self._take(_PIPE):
                stages.append([])
            else:
                stages[-1].append(self._word())
        return [each for each in (*statements, Statement(stages, ";")) if each.stages[0]]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._source, self._at)
        if found:
            self._at = found.end()
        return found

    def _character(self) -> str:
        self._at += 1
        return self._source[self._at - 1]

    def _word(self) -> Word:
        if operator := self._take(_OPERATOR):
            return Word([operator[0]], operator[0])
        if self._take(_BLOCK):
            return Word([Block(self.statements())])
        start = self._at
        parts: list[Part] = []
        if self._take(_TYPE):
            parts += self._with_members(None)
        elif self._take(_GROUP):
            parts += self._with_members(Group(self.statements()))
        while more := self._parts():
            parts += more
            if isinstance(more[-1], Variable) and len(parts) == 1 and _ASSIGNS.match(self._source, self._at):
                break
        if self._at == start:
            parts.append(self._character())
        written = self._source[start : self._at]
        return Word(parts, written if parts == [written] else "")

    def _parts(self) -> list[Part]:
        """The next piece of a word, or nothing at its end."""
        if literal := self._take(_LITERAL):
            return [literal[1] or (literal[2] or "").replace("''", "'")]
        if quote := self._take(_QUOTE):
            return self._string('"' if quote[0] == '"' else '\n"@')
        if expansion := self._expansion():
            return self._with_members(expansion)
        if text := self._take(_TEXT):
            return [text[0]]
        if not _BLANK.match(self._source, self._at) and (escape := self._take(_ESCAPE)):
            return [escape[1]]
        return []

    def _expansion(self) -> Part | None:
        if variable := self._take(_VARIABLE):
            return Variable(variable[1] or variable[2] or "")
        if self._source.startswith("$(", self._at):
            self._take(_GROUP)
            return Group(self.statements())
        return None

    def _with_members(self, value: Part | None) -> list[Part]:
        """A property, such as a file's `FullName`, is taken to stand for its owner."""
        while member := self._take(_MEMBER):
            if (member[1] or "").lower() == "length":
                value = Method(value, "length", [])
            elif member[2]:
                words = [word for statement in self.statements() for word in statement.stages[0]]
                value = Method(value, member[1].lower(), [word for word in words if word.bare != ","])
        return [] if value is None else [value]

    def _string(self, closer: str) -> list[Part]:
        parts: list[Part] = [""]
        while not self.is_done():
            if escape := self._take(_ESCAPE):
                parts.append(escape[2] or _ESCAPED.get(escape[1], escape[1]))
            elif self._source.startswith(closer, self._at):
                self._at += len(closer)
                break
            elif text := self._take(_QUOTED_TEXT):
                parts.append(text[0])
            else:
                parts.append(self._expansion() or self._character())
        return parts
