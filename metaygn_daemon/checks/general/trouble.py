"""Signs that something may have gone wrong. They make no failure, and only keep a pass from being assumed."""

import re

_WORD = re.compile(
    r"\b(?:errors?|err!|fail(?:s|ed|ures?)?|fatal|panic|exception|traceback|cannot|can't|could not|unable to"
    r"|not found|no such|denied|invalid|undefined|killed|terminated|aborted|timed out|segmentation)\b"
    r"|[✘✖✗✕]|\.[a-z]{1,5}(?::\d+[:\s]|\(\d+,\d+\))"
)
_NONE = re.compile(r"\b(?:0|no|without) (?:errors?|fail\w*)|\b(?:errors?|fail\w*)[:=\s] *+0\b")


def shows_trouble(text: str) -> bool:
    return bool(_WORD.search(_NONE.sub("", text.lower())))
