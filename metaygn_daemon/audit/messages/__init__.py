"""What a message claims and admits about the work, in English or French.

A message is cut into `statements`, and each of those into the `words` of a `vocabulary`. Some words are
predicates, around which `grammar` finds a subject, a polarity and a mood. The rules in `results` and `deeds`
make claims of the positive ones and admissions of the negative.

A wrong refusal costs more than a missed claim, so whatever is in doubt is no claim.
"""

from metaygn_daemon.audit.messages.excuses import excuses
from metaygn_daemon.audit.messages.published import published_text
from metaygn_daemon.audit.messages.reading import read_message

__all__ = ["excuses", "published_text", "read_message"]
