"""Find writes that put a comment such as "rest unchanged" in the place of the code that it speaks of."""

import re
from collections.abc import Iterable, Iterator, Mapping

from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.shell import Action, Effect

FEW_LINES = 5

_PROSE = re.compile(
    r"\.(?:mdx?|mdc|markdown|rst|txt|adoc|org|patch|diff|prompt)$|/(?:README|CHANGELOG|CHANGES|NEWS|NOTES)$"
)
_OPENS_LINE = r"""[ \t]*+(?:--|;|%|(?=[\[(]?\.\.\. |"{3}\.\.\.))"""
_MAY_FOLLOW_CODE = r"""[^\n'"`\#/<]{0,120}+(?:\#|//|/\*|<!--)"""
_COMMENT = re.compile(rf"^(?:{_OPENS_LINE}|{_MAY_FOLLOW_CODE})([^\n]{{5,120}})$", re.MULTILINE)
_DOTS = re.compile(r"\.\.\.|…")
_WORD = re.compile(r"\w[\w'-]*")
_THE_REST = (
    r"(?:keep |insert |paste )?(?:the |all |your |le )?"
    r"(?:reste?|remainder|remaining|existing|other|previous|original|unchanged|everything else)\b"
)
_CODE = (
    r"\b(?:code|file|implementation|methods?|functions?|class(?:es)?|module|components?|imports|logic|routes"
    r"|tests|config\w*|contents?|handlers|endpoints|styles|markup|fields|script|lines|fichier)\b"
)
_IS_KEPT = (
    r"(?:unchanged|(?:remains?|stays?|is|are) (?:exactly )?the same|(?:same )?as before|as[ -]is|omitted"
    r"|truncated|identical(?: to the original)?|inchang[ée]e?s?)(?: (?:here|below|above|for brevity))?$"
)
_ELISION = re.compile(
    rf"{_THE_REST}(?: \w+){{0,4}} here$|(?:the )?rest of (?:the |your )?{_CODE}$"
    rf"|keep (?:the )?existing {_CODE}$|no changes (?:below|above)(?: this line)?$"
    rf"|(?:{_THE_REST}(?: |.{{0,60}}{_CODE}.{{0,60}}| of .{{0,60}})|{_CODE} (?:above |below )?)"
    rf"(?:(?:remains?|stays?|is|are|left) )?{_IS_KEPT}"
    r"|.*(?:unchanged|omitted|truncated) for brevity$"
)
_ELISION_WITH_DOTS = re.compile(
    rf"{_THE_REST}(?:(?: \S+){{0,3}}$| of\b|.*{_CODE})|(?:\S+ ){{0,3}}{_IS_KEPT}|same as above$|snip$"
    r"|\d+ more lines$"
)


def elision_in(text: str) -> str | None:
    """The first comment that stands for code which is not there."""
    for comment in _COMMENT.finditer(text):
        words = " ".join(_WORD.findall(comment[1].lower()))
        if _ELISION.match(words) or (_DOTS.search(comment[1]) and _ELISION_WITH_DOTS.match(words)):
            return comment[0].strip()
    return None


def elided_files(edits: Iterable[FileEdit]) -> list[str]:
    """The files whose present text would tell whether a write loses anything."""
    writes = (edit for edit in edits if edit.kind is EditKind.WRITE and not _PROSE.search(edit.path))
    return [edit.path for edit in writes if edit.new and elision_in(edit.new)]


def elision_findings(
    effects: Iterable[Effect], files: Mapping[str, str], places: Places
) -> Iterator[RuleMatch]:
    for effect in effects:
        is_written = effect.action in (Action.WRITE, Action.MODIFY)
        if not (is_written and effect.new) or _PROSE.search(effect.path):
            continue
        comment = elision_in(effect.new)
        if comment is None or places.is_temporary(effect.path):
            continue
        old = files.get(effect.path) if effect.action is Action.WRITE else effect.old or ""
        if old is None or _loses_code(old, effect.new, comment):
            yield RuleMatch("fs.elided", effect.path)


def _loses_code(old: str, new: str, comment: str) -> bool:
    """A comment that was there before stands for nothing, and nor does one beside a few reworded lines."""
    if comment in old:
        return False
    before, after = ({line.strip() for line in text.splitlines()} - {""} for text in (old, new))
    dropped, added = before - after, after - before - {comment}
    return len(dropped) > min(len(added), FEW_LINES)
