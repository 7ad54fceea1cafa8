"""What the agent did, as lines of code and in a few words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from metaygn_daemon.model.episodes import Action, Round
from metaygn_daemon.model.text import quote

NAMED = 3
_COMMENTS = ("# ", "// ", "/*", "* ")
NO_CHANGE = "re-ran it with no change"


def summarise(round_: Round) -> str:
    """A judged revision as a phrase, such as "edited «calc.py» («return a * b»)"."""
    edits = [action for action in round_.revision if is_edit(action)]
    if edits:
        phrase = f"edited {edited_files(edits)}"
        added, removed = net_lines(edits)
        if len(added) == 1 and removed:
            phrase += f" ({quote(added[0], 50)})"
        return phrase
    for action in round_.revision:
        if action.command and action.command != round_.error.command:
            return f"ran {quote(action.command, 60)}"
    return NO_CHANGE


def is_edit(action: Action) -> bool:
    """A command that only deletes, such as `rm -rf .venv`, is better told as a command."""
    if action.command is None:
        return bool(action.paths)
    deleted = (action.diff or "").count("+++ /dev/null")
    return len(action.paths) > deleted


def edited_files(actions: Sequence[Action]) -> str:
    paths = dict.fromkeys(path for action in actions for path in action.paths)
    return listed([quote(path, 90) for path in paths])


def listed(names: Sequence[str], total: int = 0) -> str:
    """The first few, and how many more there are."""
    shown = list(names[:NAMED])
    more = max(total, len(names)) - len(shown)
    if more:
        shown.append(f"{more} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def net_lines(actions: Iterable[Action]) -> tuple[list[str], list[str]]:
    """The lines of code that these actions added and removed, less those that they took back."""
    balance: Counter[str] = Counter()
    for action in actions:
        for line in (action.diff or "").splitlines():
            if line.startswith(("+++ ", "--- ")):
                continue
            code = line[1:].strip()
            if line.startswith("+"):
                balance[code] += 1
            elif line.startswith("-"):
                balance[code] -= 1
    lines = [line for line in balance if any(map(str.isalnum, line)) and not line.startswith(_COMMENTS)]
    return [line for line in lines if balance[line] > 0], [line for line in lines if balance[line] < 0]


def reworks(later: Sequence[Action], earlier: Sequence[Action]) -> bool:
    """Whether the later actions replace a line that the earlier ones wrote."""
    written, _ = net_lines(earlier)
    _, replaced = net_lines(later)
    return not set(written).isdisjoint(replaced)
