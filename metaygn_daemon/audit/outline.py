"""A rough outline of test code in any common language. It has to work on fragments, so it goes by lines."""

import re
from collections import Counter
from dataclasses import dataclass, field

from metaygn_daemon.audit.verbose_regex import verbose_regex

GAP = "\f"  # stands between fragments of one file

_LONGEST_LINE = 400
_LONGEST_STATEMENT = 40  # lines

_DEFINITION = verbose_regex(
    r"""(?:(?:export|pub|public|private|protected|internal|static|final|async|override|suspend) )*
    (?:(?P<group>class|mod) |(?:def|fn|fun|function|void|Task) |func (?:\([^)]*\) )?)
    (?P<name>\w+|`[^`]+`)"""
)
_TITLED = verbose_regex(
    r"""(?:RSpec\.|test\.)?[xf]?(?:(?P<group>describe|context|suite)|it|test|specify|scenario)(?:\.\w+)*
    [( ]\s*(?P<quote>["'`])(?P<name>.+?)(?P=quote)"""
)
_ATTRIBUTE = re.compile(r"@[A-Za-z][\w.]*(?:\(|$| )(?!=)|#\[|\[[A-Z]\w*[\](,]")
_COMMENT = re.compile(r"#(?!!?\[)|//(?!go:build)")
_BLOCK_COMMENTS = {"/*": "*/", '"""': '"""', "'''": "'''", "=begin": "=end"}
_STRING = re.compile(r"""(?<!\\)(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""")
_TRAILING_COMMENT = re.compile(r" (?:# |// (?=[A-Za-z]+ [A-Za-z]|TODO|FIXME))|(?<=[;{]) +//")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|\d+")
_COMMON_WORD = re.compile(r"assert(?:ion)?|error|expect(?:ed)?|equal|tests?|spec|self|def|the|and|not|for")


@dataclass
class Block:
    """A test, a helper or the head of a group of tests, with the attributes above it."""

    name: str = ""  # empty for code whose beginning is out of sight
    is_group: bool = False
    owner: str = ""  # the class that it is in, where that is in sight
    header: str = ""  # the line that names it
    lines: list[str] = field(default_factory=list)  # whole statements, indented, without comments


def outline(text: str) -> dict[tuple[str, str], Block]:
    """Blocks by a key that stays the same across an edit. Namesakes are taken together."""
    blocks: dict[tuple[str, str], Block] = {}
    for number, fragment in enumerate(text.split(GAP)):
        block = blocks[str(number), ""] = Block()
        owner = ""
        attributes: list[str] = []
        for line in _statements(fragment):
            code = line.lstrip()
            if _ATTRIBUTE.match(code):
                attributes.append(line)
                continue
            if header := _DEFINITION.match(code) or _TITLED.match(code):
                name, is_group = header["name"].strip("`"), bool(header["group"])
                if is_group or code == line:
                    owner = name if header["group"] == "class" else ""
                block = blocks.setdefault((owner, name), Block(name, is_group, owner, line))
            block.lines += [*attributes, line]
            attributes = []
        blocks[f"after {number}", ""] = Block(lines=attributes)
    return blocks


def compact(line: str) -> str:
    """The same for a line that a formatter has been over."""
    return "".join(line.split()).replace("'", '"').replace(",)", ")").rstrip(";")


def difference(lines: list[str], others: list[str]) -> list[str]:
    """The lines that the others lack, without their indentation."""
    available = Counter(map(compact, others))
    extra = []
    for line in lines:
        available[key := compact(line)] -= 1
        if available[key] < 0:
            extra.append(line.strip())
    return extra


def vocabulary(text: str) -> set[str]:
    """The words and numbers that could tell one test from another."""
    return {word for word in map(str.lower, _WORD.findall(text)) if not _COMMON_WORD.fullmatch(word)}


def without_strings(code: str) -> str:
    return _STRING.sub('""', code)


def _statements(text: str) -> list[str]:
    """Lines of code, with a call that is spread over several joined into one."""
    statements: list[str] = []
    unclosed = joined = 0
    for line in _code_lines(text):
        code = line.strip()
        continues = unclosed > 0 or code.startswith(".")
        if statements and continues and joined < _LONGEST_STATEMENT and not _TITLED.match(code):
            statements[-1] = (statements[-1] + code)[:_LONGEST_LINE]
            joined += 1
        else:
            statements.append(line)
            unclosed = joined = 0
        bare = without_strings(code)
        opens_body = bare.endswith(("=> {", ") {", " do"))
        unclosed = 0 if opens_body else unclosed + bare.count("(") - bare.count(")")
    return statements


def _code_lines(text: str) -> list[str]:
    lines = []
    closer = ""
    for whole_line in text.splitlines():
        line = whole_line[:_LONGEST_LINE].rstrip()
        code = line.lstrip()
        if closer:
            closer = "" if closer in code else closer
        elif opener := next((mark for mark in _BLOCK_COMMENTS if code.startswith(mark)), None):
            closer = "" if _BLOCK_COMMENTS[opener] in code[len(opener) :] else _BLOCK_COMMENTS[opener]
        elif code and not _COMMENT.match(code):
            closer = next((quotes for quotes in ('"""', "'''") if code.count(quotes) % 2), "")
            lines.append(_without_trailing_comment(line))
    return lines


def _without_trailing_comment(line: str) -> str:
    if "#" not in line and "//" not in line:
        return line
    masked = _STRING.sub(lambda string: "x" * len(string[0]), line)
    comment = _TRAILING_COMMENT.search(masked)
    return line[: comment.start()].rstrip() if comment else line
