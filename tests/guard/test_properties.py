"""No input raises, and neither wrapping nor chaining hides a command."""

import re
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from metaygn_daemon.model.verdicts import Permission
from tests.guard.calls import cases, judge, rule_for

STOPPED, PASSED = (
    [case for group in cases(name).values() for case in group if isinstance(case, str)]
    for name in ("stops.txt", "passes.txt")
)
# A quote or bracket left open would swallow what is put after it.
WELL_FORMED = [case for case in STOPPED if "unclosed" not in case and not case.startswith("if then")]
# These are stopped for where their output goes, which is followed through simple substitutions only.
PRINTING = cases("stops.txt")["secret.print"]
AROUND = [
    "ls && {}",
    "ls; {}\nls",
    "ls |\ncat\n{}",
    "( {}\n)",
    "{{ {}\n}} 2>&1 | tail",
    "if true; then {}\nfi",
    "for i in 1 2; do {}\ndone",
    "until ls; do {}\ndone",
    "case a in a) {}\n;; esac",
    "echo $( {}\n)",
    "cat <<'NOTE' 2>&1 | tail\nit's text\nNOTE\n{}",
    "echo é # it's\n{}",
]
QUOTED = ["bash -c {}", "sudo -u dev sh -ec {}", "eval {}", "timeout 5 env A=1 zsh -lc {}", "trap {} EXIT"]
wrappings = st.sampled_from(
    [*(t.format for t in AROUND), *(lambda c, t=t: t.format(shlex.quote(c)) for t in QUOTED)]
)
SYNTAX = [*"'\"`$(){}[]<>|&;\\\n #*~=-/.\0", "<<", "$(", "${", "''", "--", "\ud800", "{\U0010ffff", "²"]


@settings(max_examples=1500)
@given(st.sampled_from(WELL_FORMED), st.lists(wrappings, min_size=1, max_size=3))
def test_a_stopped_command_stays_stopped(command, wrappers):
    only_prints = command in PRINTING
    for wrap in wrappers:
        if not (only_prints and wrap("").startswith("echo $(")):
            command = wrap(command)
    assert rule_for(command) not in (None, "shell.unreadable")


@settings(max_examples=300)
@given(st.sampled_from(PASSED))
def test_a_catastrophe_outranks_whatever_comes_before(command):
    assert judge(f"git clean -f\n{command}\nrm -rf /").verdict is Permission.DENY


@settings(max_examples=300)
@given(st.sampled_from(STOPPED))
def test_text_is_not_a_command(command):
    assert judge(f"git commit -m {shlex.quote(command)}") is None
    assert judge(f"cat > notes.md <<'NOTES'\n{command}\nNOTES") is None


@settings(max_examples=1500)
@given(
    st.sampled_from(STOPPED + PASSED),
    st.lists(st.tuples(st.integers(0, 60), st.sampled_from(SYNTAX)), max_size=4),
)
def test_a_damaged_command_does_not_raise(command, damage):
    pieces = re.findall(r"\s+|\w+|\S", command)
    for position, text in damage:
        start = position % len(pieces)
        pieces[start : start + position % 3] = [text]
    verdict = judge("".join(pieces))
    assert verdict is None or verdict.reason


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"(){}[]|&;\n ", "if ", "do ", "case ", "$(", "fi ", "a "]), max_size=8))
def test_broken_syntax_does_not_hide_a_command(noise):
    assert judge("".join(noise) + "\nrm -rf /\n" + "".join(noise)) is not None


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
keys = st.sampled_from(["command", "args", "sql", "path", "code", "language", "cwd", "action", "content"])


@given(st.sampled_from(["", "a__read_file", "a__delete_file", "a__run"]), st.dictionaries(keys, json_values))
def test_no_mcp_arguments_raise(name, arguments):
    verdict = judge({"tool": f"mcp__{name}", **arguments})
    assert verdict is None or verdict.reason
