"""How long the guard takes, in CPU time: for typical commands, and as hostile ones grow to the limit.

python benchmarks/guard.py [COMMANDS]

COMMANDS is a file with one JSON string a line. By default the labelled calls in tests/guard/ are used.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from metaygn_daemon.guard import Guard, GuardContext
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.model.settings.guard import GuardSettings
from metaygn_daemon.shell import analyse

GUARD = Guard(GuardSettings())
SCENE = GuardContext(Place("/home/dev/project", "/home/dev/project", "/home/dev"))
SIZES = (1 << 12, 1 << 16, 1 << 20)
# The start of a command, the part that is repeated, and the end.
SHAPES = {
    "heredoc to a file": ("cat > a.py <<'E'\n", "value = compute(1, 'two')\n", "E"),
    "expanding heredoc": ("cat > a <<E\n", "$HOME $(date) $( `\n", "E"),
    "inline Python": ("python <<'E'\n", "open('a').read()\n", "E"),
    "inline JavaScript": ("node <<'E'\n", 'fs.rmSync(a, \\"b);', "\nE"),
    "SQL": ("psql <<'E'\n", "select 'a' /* b */ from c;\n", "E"),
    "commit message": ("git commit -m '", "word ", "'"),
    "operands": ("rm -rf ", "a/b ", ""),
    "options": ("gcloud ", "--a b ", ""),
    "one long path": ("rm -rf ", "a*/", ""),
    "statements": ("", "ls a; ", ""),
    "and-list": ("", "ls a && ", "ls"),
    "pipeline": ("", "cat a | ", "ls"),
    "variables": ("a=b;", "a=$a$a;", ""),
    "wrappers": ("", "sudo ", "ls"),
    "braces": ("echo ", "{a,b}", ""),
    "unclosed substitutions": ("", "$(", ""),
    "unclosed brackets": ("", "[[ ( ${", ""),
    "unclosed heredocs": ("", "cat <<E ", ""),
    "stray quotes": ("", "\\\"' ", '"'),
    "stray keywords": ("", "if do ) ", ""),
}


def milliseconds(command: str) -> float:
    call = ToolCall.shell(command)
    start = time.process_time()
    GUARD.judge(call, SCENE)
    return 1000 * (time.process_time() - start)


def typical_commands() -> list[str]:
    if sys.argv[1:]:
        return [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    labelled = Path(__file__).parents[1] / "tests" / "guard" / "labelled.jsonl"
    calls = map(json.loads, labelled.read_text().splitlines())
    return [call["tool_input"]["command"] for call in calls if call["tool_name"] == "Bash"] * 10


def main() -> None:
    # The comment makes each command new to the cache.
    times = [milliseconds(f"# {number}\n{command}") for number, command in enumerate(typical_commands())]
    percentiles = statistics.quantiles(times, n=100)
    print(f"{len(times):,} commands: p50 {percentiles[49]:.2f} ms, p99 {percentiles[98]:.2f} ms\n")
    print(f"{'ms for each KiB, at':24}" + "".join(f"{size >> 10:>7} KiB" for size in SIZES))
    for name, (start, unit, end) in SHAPES.items():
        commands = [start + unit * ((size - len(start + end)) // len(unit)) + end for size in SIZES]
        rates = "".join(f"{milliseconds(command) * 1024 / len(command):11.3f}" for command in commands)
        cut_short = "  (asks: too much to read)" if analyse(commands[-1], SCENE.place).unread else ""
        print(f"{name:24}{rates}{cut_short}", flush=True)


if __name__ == "__main__":
    main()
