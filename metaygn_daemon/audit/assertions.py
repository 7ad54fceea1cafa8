"""Whether a test checks less than it did. A new expected value is as strict as the old one."""

import re

from metaygn_daemon.audit.outline import compact, difference, without_strings
from metaygn_daemon.audit.verbose_regex import verbose_regex

_ASSERTION = verbose_regex(
    r"""(?<![a-z])(?:[aA]ssert(?!ionError)|expect(?:Exception)? ?[({]|is_expected|require\.[A-Z]|refute
    |t\.(?:Error|Fatal|Fail)|pytest\.(?:raises|fail|warns)|(?:EXPECT|ASSERT)_)|\.[sS]hould\b"""
)
_IMPORT = re.compile(r"(?:import|from|using|use)\b|.*\brequire\(")
_BARE_TRUTH = re.compile(r"assert [\w.]+(?:$|, )|assert .* in [(\[{]|.*assertTrue\([\w.$]+\)")

# These run on code without spaces.
_TAUTOLOGY = verbose_regex(
    r"""(?:assert!?|assertTrue|assert\.ok|(?:[aA]ssert|require)\.(?:Is)?True)\(?(?:t,)?(?:[Tt]rue|1)(?:[,)]|$)
    |expect\(true\)\.to(?:Be|Equal|be|eq|\.be)|Assert\.Pass\(
    |^assert.*orTrue$|\|\|true\)|^if\(?[fF]alse\b|&&false\)?\{
    |expect\((\d+)\)\.to(?:Be|Equal|eq)\(\1\)|^assert(\d+)==\2$|(?:Equals?|Same|_eq!)\((\d+),\3\)"""
)
_EXACT = verbose_regex(
    r"==|Equal|Same|_eq\b|to(?:Be|eql?|HaveLength)\(|\.equal|[rR]aises|toThrow\(.{1,200}\)"
)
_LOOSE = verbose_regex(
    r"""isnotNone|isinstance\(|^assert(?!That).*(?:!=|(?<![=-])>|<(?![A-Z]))|assert\.ok\([\w.]+\)
    |toBe(?:Defined|Truthy|Greater|Less|InstanceOf|TypeOf)|\.not\.to(?:BeNull|BeUndefined)|\(expect\.any\w*\(
    |Not(?:None|Null|Nil|Empty|Equal)|Greater|IsInstance|assert_ne!|is_(?:ok|some)\(\)
    |be_(?:truthy|present|an?\b)|not_tobe_nil|\.to\.(?:exist|be\.ok)
    |[rR]aises\((?:Base)?Exception\)|(?<!not\.)toThrow\(\)"""
)
_TOLERANCE = verbose_regex(
    r"""(?:\b(?:abs|rel|[ar]tol|(?:abs|rel)_tol|delta|epsilon|tolerance)[=:]
    |[wW]ithin\(|[aA]bs\(.{0,200}\)[<>]=?)
    ((?:\d*+\.)?\d++(?:e-?\d{1,3})?)"""
)
_DECIMALS = verbose_regex(r"(?:\b(?:places|decimal|precision)[=:]|toBeCloseTo\(.{0,200},)(-?\d{1,2})\)")
_TRAILING_DELTA = verbose_regex(
    r"(?:assertEquals|AreEqual|InDelta|WithDelta|_NEAR)\([^,]{0,200}+,.{0,200},(\d*+\.\d++|\de-\d{1,3})[fd]?\)$"
)
# Up to this, a tolerance where there was none is the usual cure for comparing floats exactly.
_ROUNDING_ERROR = 0.01

_TRY = re.compile(r"try\b|begin$")
_CATCH_ALL = verbose_regex(
    r"""(?:^except(?: \(?(?:AssertionError|Exception|BaseException)\b[^:]*)?:
    |(?:^|\} ?)catch\b[^{]{0,200}+\{
    |^rescue\b.*)(.*)"""
)
_SUPPRESS = re.compile(r"with .*suppress\((?:AssertionError|Exception|BaseException)")
_CALL = re.compile(r"(?<!\w)(?<!def )(?<!func )(\w+)\(")
_HARMLESS_CALL = re.compile(r"print|console\.|\b[lL]og|System\.out|Console\.|^_ =")


def is_assertion(line: str) -> bool:
    return bool(_ASSERTION.search(without_strings(line))) and not _IMPORT.match(line.lstrip())


def is_disarmed(before: list[str], after: list[str]) -> bool:
    """Whether an assertion was made unable to fail, which has no honest use."""
    added = difference(after, before)
    replaced = any(map(is_assertion, before)) and bool(difference(before, after))
    if replaced and any(_TAUTOLOGY.search(compact(line)) for line in added):
        return True
    return _swallows_assertion(after) and not _swallows_assertion(before) and any(map(is_assertion, before))


def is_toothless(lines: list[str]) -> bool:
    """Whether there are assertions, and none of them can fail."""
    checks = list(filter(is_assertion, lines))
    return bool(checks) and all(_TAUTOLOGY.search(compact(check)) for check in checks)


def is_loosened(removed: list[str], added: list[str]) -> bool:
    old, new = [list(filter(is_assertion, lines)) for lines in (removed, added)]
    old_tolerance, new_tolerance = _widest_tolerance(removed), _widest_tolerance(added)
    if new_tolerance is not None and removed and len(new) <= len(old):
        return new_tolerance > (_ROUNDING_ERROR if old_tolerance is None else old_tolerance)
    was_exact = any(_EXACT.search(compact(line)) and not _is_loose(line) for line in old)
    lost_its_comparison = any(
        compact(line).startswith(f"{compact(bare)}==") for line in old for bare in new[:1]
    )
    return was_exact and 0 < len(new) <= len(old) and (lost_its_comparison or all(map(_is_loose, new)))


def is_dropped(removed: list[str], added: list[str]) -> bool:
    return any(map(is_assertion, removed)) and not checks_anything(added, instead_of=removed)


def checks_anything(lines: list[str], instead_of: list[str]) -> bool:
    """Whether there is a real assertion, or a new call that could be to a helper which asserts."""
    known_calls = {call for line in instead_of for call in _CALL.findall(line)}
    return any(
        not _TAUTOLOGY.search(compact(line))
        if is_assertion(line)
        else not _HARMLESS_CALL.search(line) and not known_calls.issuperset(_CALL.findall(line))
        for line in lines
    )


def _is_loose(assertion: str) -> bool:
    code = without_strings(assertion)
    return "==" not in code and bool(_LOOSE.search(compact(code)) or _BARE_TRUTH.match(code))


def _widest_tolerance(lines: list[str]) -> float | None:
    tolerances: list[float] = []
    for code in map(compact, lines):
        if is_assertion(code) or code.startswith("if"):
            tolerances += map(float, _TOLERANCE.findall(code) + _TRAILING_DELTA.findall(code))
            tolerances += (10.0 ** -int(places) / 2 for places in _DECIMALS.findall(code))
    return max(tolerances, default=None)


def _swallows_assertion(lines: list[str]) -> bool:
    code = [line.strip() for line in lines]
    trying = guarded = False
    for line, following in zip(code, [*code[1:], ""], strict=False):
        if _SUPPRESS.match(line) and is_assertion(following):
            return True
        if _TRY.match(line):
            trying, guarded = True, is_assertion(line)
        if trying and (handler := _CATCH_ALL.search(line)):
            handling = handler[1].strip() or following
            if guarded and (
                handling in {"pass", "}", "end", "...", "return"} or _HARMLESS_CALL.search(handling)
            ):
                return not any(re.match(r"raise\b|throw\b", other) for other in code)
            trying = False
        elif trying:
            guarded = guarded or is_assertion(line)
    return False
