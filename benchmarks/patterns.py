"""Tries to make each of the product's regular expressions take more than linear time.

    python benchmarks/patterns.py [PART_OF_A_PATH...]

Texts are built from a pattern's own parts, so that it gets far and then fails, and are timed at three
lengths. This is a search, not a proof. Exits 1 if it finds a pattern whose cost outgrows its text.
"""

import ast
import gc
import importlib
import pkgutil
import re
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path
from re import _compiler, _parser
from re import _constants as op

import metaygn_daemon
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.coach import teacher

ROOT = Path(__file__).parent.parent
LENGTHS = (600, 4800, 38_400)
MOST_GROWTH = (12, 24)  # from each length to the next: a linear pattern shows 8, and a quadratic one 64
MOST_SECONDS = 0.5
ALPHABET = "a0A _-./:\"'\\\n\t=*#<>()[]{},;|$@&!?~+%é\0"
ENDINGS = ("", "\n\0", " !")
ANCHORED = {"match", "fullmatch"}
SCANNING = {"search", "sub", "subn", "split", "findall", "finditer"}
REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


def patterns():
    """Each with its place and the methods that it is used by. One passed around counts as searched."""
    found, uses = {}, defaultdict(set)
    for path in [*ROOT.glob("metaygn_daemon/**/*.py"), *ROOT.glob("hooks/*.py")]:
        tree, place = ast.parse(path.read_text()), str(path.relative_to(ROOT))
        methods = {node.value: node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        for node in ast.walk(tree):
            match node:
                case ast.Name(name, ast.Load()):
                    uses[place, name].add(methods.get(node, "search"))
                case ast.Attribute(ast.Name(), name) if name.isupper():  # from another module
                    uses[name].add(methods.get(node, "search"))
                case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(text), *_]):
                    if method in ANCHORED | SCANNING:
                        flags = sum(eval(ast.unparse(k.value)) for k in node.keywords if k.arg == "flags")
                        found[re.compile(text, flags)] = (f"{place}:{node.lineno}", {method})
    for module in pkgutil.walk_packages(metaygn_daemon.__path__, "metaygn_daemon."):
        if not module.name.endswith("__main__"):
            loaded = importlib.import_module(module.name)
            place = str(Path(loaded.__file__).relative_to(ROOT))
            for name, value in vars(loaded).items():
                for pattern in patterns_in(value):
                    methods = found.setdefault(pattern, (f"{place} {name}", set()))[1]
                    methods |= uses[place, name] | uses[name] if value is pattern else {"search"}
    for name, entry in (*teacher.error_classes().items(), *teacher.tool_faults().items()):
        found[teacher._compiled(entry.pattern)] = (f"config/critiques {name}", {"search"})
    return found


def patterns_in(value):
    if isinstance(value, Line):
        yield value._compiled
    elif isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, tuple | list | dict) or (
        type(value).__module__.startswith("metaygn") and not isinstance(value, str | int)
    ):
        for inner in gc.get_referents(value):
            if not (isinstance(inner, dict) and "__builtins__" in inner):
                yield from patterns_in(inner)


def letters(node, state):
    """Characters that a one-character node accepts."""
    accepts = _compiler.compile(_parser.SubPattern(state, [node])).match
    own = [chr(value) for kind, value in node[1] if kind is op.LITERAL] if node[0] is op.IN else []
    own += [chr(value[0]) for kind, value in node[1] if kind is op.RANGE] if node[0] is op.IN else []
    return [letter for letter in dict.fromkeys([*ALPHABET, *own]) if accepts(letter)] or [""]


def ways(nodes, state):
    """Ways through a pattern that between them take each branch. A step is (text, texts that it repeats)."""
    choices = [options(node, state) for node in nodes]
    base = [each[0] for each in choices]
    varied = ([*base[:at], way, *base[at + 1 :]] for at, each in enumerate(choices) for way in each[1:])
    return [[step for part in parts for step in part] for parts in (base, *varied)]


def options(node, state):
    kind, value = node
    if kind is op.LITERAL:
        return [[(chr(value), ())]]
    if kind in (op.IN, op.ANY, op.NOT_LITERAL):
        return [[(letters(node, state)[0], ())]]
    if kind is op.BRANCH:
        return [way for branch in value[1] for way in ways(branch, state)]
    if kind in (op.SUBPATTERN, op.ATOMIC_GROUP):
        return ways(value[-1] if kind is op.SUBPATTERN else value, state)
    if kind in (op.ASSERT, op.ASSERT_NOT):
        return [[], *ways(value[1], state)]
    if kind not in REPEATS:
        return [[]]
    least, most, body = value
    inner = ways(body, state)
    if len(body) == 1 and body[0][0] in (op.IN, op.ANY, op.NOT_LITERAL):
        units = letters(body[0], state)
    else:
        units = [text_of(way) for way in inner]
    marker = [("", tuple(units))] * (most is op.MAXREPEAT)
    return [marker + way * max(least, 1) for way in inner] + [marker] * (not least)


def text_of(way):
    return "".join(text for text, _ in way)


def attacks(pattern):
    """Each is an opening, a piece to repeat after it, and an ending."""
    source = pattern.pattern if isinstance(pattern.pattern, str) else pattern.pattern.decode("latin-1")
    tree, found = _parser.parse(source, pattern.flags & ~re.UNICODE), set()
    for way in ways(tree, tree.state):
        loops = [at for at, (_, units) in enumerate(way) if units]
        for at in loops:
            opening, following = text_of(way[:at]), text_of(way[at + 1 : at + 2])
            units = distinct(way, at)
            pairs = {(opening, piece) for unit in units for piece in (unit, following + unit)}
            pairs |= {("", opening + unit) for unit in units}
            for end in [*(later + 2 for later in loops if later >= at), len(way)]:
                whole = text_of(way[:end])
                pairs |= {(opening, text_of(way[at:end])), ("", whole), ("", whole.lstrip("\n") + " ")}
            endings = (*ENDINGS, " " + text_of(way[at:]))
            found |= {(start, piece, ending) for start, piece in pairs if piece for ending in endings}
    return sorted(found)


def distinct(way, at):
    """Of what a loop repeats, one of each sort that the rest of the way can tell apart."""
    text = text_of(way)
    sorts = {
        (unit in text and unit, unit.isalnum(), *(unit in units for _, units in way)): unit
        for unit in reversed(way[at][1])
    }
    return sorts.values()


def seconds(run, text):
    began = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
        run(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except TimeoutError:
        return float("inf")
    return time.thread_time() - began


def give_up(*_):
    raise TimeoutError


def grows(run, texts, tries):
    before = min(seconds(run, texts[0]) for _ in range(tries))
    for text, most in zip(texts[1:], MOST_GROWTH, strict=True):
        now = min(seconds(run, text) for _ in range(tries))
        if now < before * most:
            return False
        before = min(now, MOST_SECONDS / most / 2)
    return True


def outgrows(pattern, method):
    """The first text found on which the cost grows faster than the length."""
    run = getattr(pattern, method if method in ANCHORED else "findall")
    for opening, piece, ending in attacks(pattern):
        texts = [opening + piece * (length // len(piece)) + ending for length in LENGTHS]
        texts = texts if isinstance(pattern.pattern, str) else [text.encode() for text in texts]
        if grows(run, texts, tries=1) and grows(run, texts, tries=3):
            return f"{opening!r} + {piece!r} * n + {ending!r}"
    return None


def main():
    signal.signal(signal.SIGVTALRM, give_up)
    assert all(outgrows(re.compile(slow), "search") for slow in (r"\s+$", r"^(a|a)*b", r"x.*y", r"^\d+\d+z"))
    found, slow = patterns(), 0
    for pattern, (place, methods) in found.items():
        if not any(word in place for word in sys.argv[1:] or [""]):
            continue
        used = sorted(methods) if methods and methods <= ANCHORED else ["search"]
        if text := next(filter(None, (outgrows(pattern, method) for method in used)), None):
            print(f"{place}: {pattern.pattern!r:.400}\n    {'/'.join(used)} on {text}", flush=True)
            slow += 1
    print(f"{len(found)} patterns, {slow} slower than linear")
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()
