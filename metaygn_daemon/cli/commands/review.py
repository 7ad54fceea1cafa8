"""Show the verdict on a session, and the evidence for it.

SESSION is a session's id, or the start of one. Without it, the latest in this project is reviewed. The exit
status is 0 for `proven` and `unchanged`. With --base it is 0 when nothing is found. No daemon is needed.
"""

import os
import sys
from contextlib import closing
from pathlib import Path

import click
import msgspec

from metaygn_daemon.cli import review_text
from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.cli.stored_sessions import find_session, open_journal
from metaygn_daemon.engine.reviewing import review_branch, review_session
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.reports.review import Review
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.workspace.git import checkout_of


@click.command()
@click.argument("session", required=False)
@json_option
@click.option("--markdown", is_flag=True, help="Print it for a pull request.")
@click.option(
    "--base", metavar="REV", help="Audit all that differs from where this branch left REV, instead."
)
def command(session: str | None, as_json: bool, markdown: bool, base: str | None) -> None:
    if as_json and markdown:
        raise click.UsageError("Give either --json or --markdown.")
    if session and base is not None:
        raise click.UsageError("Give either a session or --base.")
    if base is None:
        review = _of_session(session)
        is_fine = review.verdict in (Trust.PROVEN, Trust.UNCHANGED)
    else:
        review = _of_branch(base)
        is_fine = not review.findings
    if as_json:
        show_json(msgspec.to_builtins(review))
    elif markdown:
        show(review_text.markdown(review))
    else:
        review_text.print_review(review)
    sys.exit(0 if is_fine else 1)


def _of_session(start: str | None) -> Review:
    home = Home.locate()
    with closing(open_journal(home)) as connection:
        session = find_session(connection, start, Path.cwd())
        return review_session(home, load_settings(home), connection, session)


def _of_branch(base: str) -> Review:
    root = checkout_of(os.getcwd())
    if root is None:
        raise BadInputError("this folder is in no git repository. Run `metaygn review --base` inside one.")
    return review_branch(root, base)
