"""How long the verifier takes on recorded output, and on 10 MB written to slow its patterns down.

Run from the repository's root: python benchmarks/verifier.py
"""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.shell import analyse
from tests.checks.recordings import PLACE, RECORDINGS, result_of

MEGABYTE = 1_000_000
LIMIT_MS = 200
# A task tries every reader, and these make each of them believe that its tool ran.
EVERY_MARK = "".join(f"{mark}\n" for tool in TOOLS for mark in tool.marks)
COMMANDS = (
    "make check | tail -n 400",
    "pytest",
    "go test ./...",
    "python repro.py",
    "hadolint | cat; echo $?",
    "frob validate",
)


def cpu_ms(command: str, output: str, exit_code: int, repeats: int = 1) -> float:
    script, result = analyse(command, PLACE), result_of(command, output, exit_code)
    began = time.process_time()
    for _ in range(repeats):
        read_checks(script, result)
    return 1000 * (time.process_time() - began) / repeats


def hostile_units() -> dict[str, str]:
    """Text to repeat: runs of one fragment on endless and on long lines, and every recorded output."""
    fragments = [*" \t_=-.:/(['\"1aAE\r\x1b⎯", "a ", "a.", "a:1", "1 a, ", "\x1b[", " > ", "FAIL", "at a:1"]
    units = {"blank lines": "\n"}
    for fragment in fragments:
        units[f"endless {fragment!r}"] = fragment
        for start in ("", "  ", "FAIL ", "E   ", "error: ", "  1) ", "FAILED a.py::"):
            units[f"lines of {start!r} {fragment!r}"] = start + fragment * (490 // len(fragment)) + "\n"
    return units | {name: each.output for name, each in RECORDINGS.items() if each.output}


def filled(unit: str, size: int) -> str:
    return unit * (size // len(unit)) + "\n" + EVERY_MARK


def main() -> int:
    for label, failing in (("passing", False), ("failing", True)):
        times = [
            cpu_ms(each.command, each.output, each.exit_code, repeats=50)
            for each in RECORDINGS.values()
            if bool(each.exit_code) == failing
        ]
        median = statistics.median(times)
        print(f"{len(times)} {label} recordings: median {median:.3f} ms, most {max(times):.2f} ms")

    units = hostile_units()
    # Readers see the same amount of any long output, so a short one is enough to find the worst.
    screened = [
        (cpu_ms(command, filled(unit, MEGABYTE // 5), 1), command, name)
        for name, unit in units.items()
        for command in COMMANDS
    ]
    print(f"The slowest of {len(screened)} hostile inputs:")
    worst = 0.0
    for _, command, name in sorted(screened, reverse=True)[:8]:
        small, large = (cpu_ms(command, filled(units[name], size * MEGABYTE), 1) for size in (1, 10))
        worst = max(worst, large)
        print(f"  1 MB {small:5.0f} ms, 10 MB {large:5.0f} ms  {command}: {name}")
    return 0 if worst < LIMIT_MS else 1


if __name__ == "__main__":
    sys.exit(main())
