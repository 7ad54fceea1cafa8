"""Print the public key that trajectories are signed with.

Give it to whoever receives your exports, by another route than the exports, for `metaygn verify --key`.
"""

import click

from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.trajectories.signing import fingerprint


@click.command()
@click.option(
    "--rotate", is_flag=True, help="Replace the key first. Old records still verify, with either key."
)
@json_option
def command(rotate: bool, as_json: bool) -> None:
    home = Home.locate()
    with open_trajectories(home, load_settings(home).trajectories) as log:
        if rotate:
            log.rotate_key()
        _, signer = log.signed_head()
        lost = [change["lost"] for change in log.log(demo=False).lost_keys()]
    if as_json:
        show_json({"key": signer.key, "fingerprint": fingerprint(signer.key), "lost": lost})
        return
    show(signer.key)
    if rotate:
        tell("The old key signed a handover to this one and was deleted.")
    for key in lost:
        tell(
            f"An earlier key ({fingerprint(key)}) was lost. Its records verify with this one; share it again."
        )
