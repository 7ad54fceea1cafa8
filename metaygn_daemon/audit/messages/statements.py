"""Cuts a Markdown message into the sentences that its author states as fact."""

import re
from collections.abc import Iterator

from metaygn_daemon.audit.verbose_regex import verbose_regex

# A message is read at both ends, where verdicts are, and a sentence is cut short. Patterns that
# run on sentences therefore cost a bounded time whatever the input.
_MESSAGE_END = 6000
_LONGEST_SENTENCE = 500

_FENCE = re.compile(r"\s*(?:[-*] )?(`{3,}+|~{3,}+)(?!.*`)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?…])(?<!e\.g\.)(?<!i\.e\.)[*_]{0,2}\s+(?![^`]{0,80}\S`(?!\w))")
_NOT_YET_TRUE = verbose_regex(
    r"""(?i)\b(?:next steps?|to-? ?do|plan|goals?|objectives?|criteria|requirements|definition of done
    |expected|to (?:verify|confirm|check|test)|make sure|ensure|please|will|should|would|once|if
    |you (?:can|asked|said|wrote)|before(?!\W+(?:and\W+)?after)|baseline|previously|initially
    |prochaines? étapes?|à faire|objectifs?|critères|attendus?|pour (?:vérifier|tester)|avant|si)\b"""
)


def statements(message: str) -> Iterator[str]:
    """Leaves out code blocks, block quotes, unticked boxes, and lists of goals or of steps to take."""
    if len(message) > 2 * _MESSAGE_END:
        message = _ends(message)
    under_goal_heading = False
    for line in _outside_code(message.splitlines()):
        item = _LIST_ITEM.match(line)
        text = line[item.end() if item else 0 :].strip()
        if not text or text.startswith((">", "[ ]", "☐", "~~")):
            continue
        sentences = _SENTENCE_END.split(text)
        if not item and not text.startswith("|"):
            is_heading = text.startswith("#") or text.endswith((":", "**"))
            under_goal_heading = is_heading and bool(_NOT_YET_TRUE.search(sentences[-1]))
        elif under_goal_heading and not text.startswith(("[x]", "[X]")):
            continue
        yield from (sentence[:_LONGEST_SENTENCE] for sentence in sentences)


def _ends(message: str) -> str:
    """Whole lines from both ends, without a code block's fence going missing in between."""
    tail_start = len(message) - _MESSAGE_END
    head, tail = message[:_MESSAGE_END].rpartition("\n")[0], message[tail_start:]
    gap = "\n```" * (message.count("```", len(head), tail_start) % 2)
    return f"{head}{gap}\n{tail.partition(chr(10))[2] or tail}"


def _outside_code(lines: list[str]) -> Iterator[str]:
    fence = ""
    for line in lines:
        marker = _FENCE.match(line[:_LONGEST_SENTENCE])
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence and (not line.startswith(("    ", "\t")) or _LIST_ITEM.match(line)):
            yield line
