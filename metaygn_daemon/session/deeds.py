"""What the session has done besides edits and checks, and what it has claimed."""

from collections.abc import Sequence

from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.claims import ClaimKind, WeighedClaim
from metaygn_daemon.model.events import Todo
from metaygn_daemon.model.session import Deed, Ledger
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.workspace import WorkspaceFacts
from metaygn_daemon.privacy.redact import redact

MOST_TODOS = 30
MOST_CLAIMS = 20
MOST_NOTICES = 3


def note_workspace(ledger: Ledger, workspace: WorkspaceFacts) -> None:
    ledger.snapshot = workspace.snapshot
    if workspace.gap:
        ledger.unseen_work = True
    elif not (ledger.first_snapshot or ledger.edit_count or workspace.changes):
        ledger.first_snapshot = workspace.snapshot
    if (workspace.head or "") == ledger.head:
        return
    if ledger.head is not None:
        ledger.deeds[ClaimKind.COMMITTED] = Deed(Status.PASSED, "", ledger.turn)
    ledger.head = workspace.head or ""


def note_deed(ledger: Ledger, kind: ClaimKind, status: Status, command: str) -> None:
    ledger.deeds[kind] = Deed(status, one_line(command, 200), ledger.turn)


def note_refusal(ledger: Ledger, verb: str, *, refused: bool) -> None:
    ledger.refused = sorted({*ledger.refused, verb} if refused else {*ledger.refused} - {verb})


def note_todos(ledger: Ledger, todos: Sequence[Todo], *, whole_list: bool) -> None:
    if whole_list:
        ledger.todos = {}
    for todo in todos:
        if not todo.pending:
            ledger.todos.pop(todo.id, None)
        elif todo.text and len(ledger.todos) < MOST_TODOS:
            ledger.todos[todo.id] = one_line(redact(todo.text[:1000]), 100)


def note_claims(ledger: Ledger, claims: Sequence[WeighedClaim]) -> None:
    """A later claim of the same thing replaces an earlier one."""
    subjects = {weighed.subject for weighed in claims}
    earlier = [weighed for weighed in ledger.claims if weighed.subject not in subjects]
    ledger.claims = [*earlier, *claims][-MOST_CLAIMS:]


def add_news(ledger: Ledger, sentence: str) -> None:
    ledger.news = [*ledger.news, sentence][-MOST_NOTICES:]


def take_news(ledger: Ledger) -> list[str]:
    news, ledger.news = ledger.news, []
    return news
