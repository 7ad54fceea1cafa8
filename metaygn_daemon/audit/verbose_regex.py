"""Long regular expressions about words, in which re.VERBOSE would need every space escaped."""

import re


def verbose_regex(pattern: str) -> re.Pattern[str]:
    """Line breaks and indentation are left out. Other spaces count."""
    return re.compile(re.sub(r"\n *", "", pattern))
