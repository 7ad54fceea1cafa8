"""What an episode that ended in a fix has to teach."""

import posixpath

from msgspec import structs

from metaygn_daemon.coach.attempts import summarise
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.episodes import Action
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.model.session import Change, OpenEpisode, Session
from metaygn_daemon.model.text import quote

LESSONS_PER_EPISODE = 3


def lessons_of(episode: OpenEpisode, session: Session, root: str) -> list[Lesson]:
    if episode.changes == {Change.TESTS} and episode.last_check.kind is CheckKind.SCRIPT:
        return []  # mending a throwaway script teaches nothing about the project
    last = episode.record.rounds[-1]
    actions = [action for action in last.revision if not _is_scratch(action, session, root)]
    fix = summarise(structs.replace(last, revision=actions))
    lessons = []
    for failure in last.error.failures[:LESSONS_PER_EPISODE]:
        subject = failure.subject or failure.error
        # That an error in a file was fixed by editing that file is no news.
        if subject and fix != f"edited {quote(subject, 60)}":
            lessons.append(Lesson(session.project, failure.signature, subject, fix))
    return lessons


def _is_scratch(action: Action, session: Session, root: str) -> bool:
    files = [session.ledger.files.get(posixpath.join(root, path)) for path in action.paths]
    return bool(files) and all(file is None or file.scratch for file in files)
