"""Replacing the hook token after another program has held the daemon's port.

Claude Code's http hooks post to whoever listens there. The new token is made only once the port is ours
again, or it would go the same way.
"""

from contextlib import suppress

import structlog

from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home

log = structlog.get_logger()


def renew_if_exposed(home: Home, port: int) -> str:
    """Call this while holding the port. Returns what the person must be told, if anything."""
    if not home.exposure_marker.exists():
        return ""
    claude, exposed = ClaudeCode(home), home.hook_token()
    try:
        home.renew_hook_token()
    except OSError as error:  # the marker stays, for the next start
        log.error("the hook token could not be replaced", reason=error.strerror)
        return ""
    home.exposure_marker.unlink()
    log.warning("the hook token was replaced, as another program has held the port")
    if claude.http_port() is None:
        return ""
    remedy = "Run `metaygn install`, then restart Claude Code."
    if claude.http_port() == port:
        with suppress(OSError, MetaygnError):
            claude.replace_token(exposed)
            remedy = "Claude Code's settings have the new one."
    return (
        "Another program has held MetaYGN's port, and may have received Claude Code's tool calls, their "
        f"output and the hook token. That token is no longer valid. {remedy} "
        "`metaygn install claude-code --transport script` prevents this."
    )
