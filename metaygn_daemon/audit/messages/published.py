"""The prose that a command line would publish: commit messages and pull request texts."""

import posixpath
from collections.abc import Iterator

from metaygn_daemon.shell import Action, Command, Script
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.options import Options

_COMMIT_VALUED = "-m --message -F --file -C -c -t --template --author --date --trailer --fixup --squash"
_PULL_REQUEST_VALUED = (
    "-t --title -b --body -F --body-file -B --base -H --head -R --repo -l --label -a -r -m -p"
)


def published_text(script: Script) -> str:
    """As far as the command line itself tells. A message file that is already on disk is not read."""
    texts = (text for command in script.commands for text in _texts(command, script))
    return "\n\n".join(filter(None, texts))


def _texts(command: Command, script: Script) -> Iterator[str]:
    if command.program == "git":
        git = GitCall(command.argv[1:])
        if git.verb != "commit":
            return
        options = Options(git.arguments, _COMMIT_VALUED)
        texts = options.values("-m", "--message")
        files = [path if path == "-" else git.path(path) for path in options.values("-F", "--file")]
    elif command.program == "gh":
        options = Options(command.argv[1:], _PULL_REQUEST_VALUED)
        if options.operands[:2] not in (["pr", "create"], ["pr", "new"], ["pr", "edit"]):
            return
        texts = options.values("-t", "--title", "-b", "--body")
        files = options.values("-F", "--body-file")
    else:
        return
    if not options.has("--dry-run"):
        yield from texts
        yield from (_contents(path, command, script) for path in files)


def _contents(path: str, command: Command, script: Script) -> str:
    if path in ("-", "/dev/stdin"):
        return command.stdin or ""
    path = posixpath.normpath(posixpath.join(command.cwd or "", path))
    text = ""
    for effect in script.effects:
        if effect.path == path and effect.action is Action.WRITE:
            text = effect.new or ""
        elif effect.path == path and effect.action is Action.APPEND:
            text += effect.new or ""
    return text
