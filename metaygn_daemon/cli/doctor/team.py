"""Whether the team's server can be used."""

from collections.abc import Iterator

from metaygn_daemon.cli.doctor.finding import Level, Remark
from metaygn_daemon.cli.team.common import team_client
from metaygn_daemon.cli.team.summary import summary_line
from metaygn_daemon.store.home import Home
from metaygn_daemon.team.state import membership_of


def team(home: Home) -> Iterator[Remark]:
    membership = membership_of(home)
    if membership is None:
        return
    with team_client() as client:
        client.probe()
    if membership.problem:  # the daemon may lack what this command has, such as PGPASSWORD
        yield Level.NOTE, f"the server answers now, but at the last sync {membership.problem}"
    else:
        yield Level.OK, summary_line(membership.summary())
