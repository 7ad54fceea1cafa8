"""Sessions that are dropped from memory."""

from metaygn_daemon.model.session import Changed, Phase, Session
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.journal import RESTING_IN_MEMORY, Journal


def saved(journal, session_id, phase):
    session = journal.adopt(Session(id=session_id, client="claude-code", project="/shop", phase=phase))
    journal.save(session)
    return session


def test_only_the_oldest_sessions_between_turns_are_dropped_and_they_come_back_whole():
    journal = Journal(open_scratch_database())
    working = saved(journal, "working", Phase.WORKING)
    oldest, *later = [saved(journal, f"s{n}", Phase.VERIFIED) for n in range(RESTING_IN_MEMORY + 1)]
    journal.unload_resting()
    assert all(journal.get(session.id) is session for session in (working, *later))
    assert journal.get(oldest.id) is not oldest
    assert journal.get(oldest.id) == oldest


def test_a_session_that_was_dropped_while_it_was_judged_replaces_the_copy_read_meanwhile():
    connection = open_scratch_database()
    journal = Journal(connection)
    judged = saved(journal, "s1", Phase.WAITING)
    journal.unload("s1")
    journal.save(journal.get("s1"))
    judged.ledger.turn = 1
    journal.save(judged, Changed.SESSION)
    assert journal.get("s1") is judged
    assert Journal(connection).get("s1").ledger.turn == 1
