"""Share lessons, notes and signed trajectories with a team.

A team is a PostgreSQL database with pgvector, and its members are roles. URL is
postgresql://ROLE@HOST/DATABASE, without the password, which goes in ~/.pgpass. Nothing leaves this machine
until you run `share` in a project. It needs `metaygn[team]`.
"""

import click

from metaygn_daemon.cli.team import exporting, membership, sharing

command = click.Group(commands=[*membership.COMMANDS, *sharing.COMMANDS, exporting.export])
