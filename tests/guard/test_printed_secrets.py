from metaygn_daemon.guard import prints_secret
from metaygn_daemon.shell import analyse
from tests.guard.calls import GUARD, PLACE

RULE = GUARD.rules["secret.print"]


def test_output_is_secret_exactly_where_the_guard_would_ask():
    printing = RULE.stops
    assert [line for line in printing if not prints_secret(analyse(line, PLACE))] == []
    assert [line for line in RULE.passes if prints_secret(analyse(line, PLACE))] == []
