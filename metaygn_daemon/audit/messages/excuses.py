"""An admission excuses only what it admits."""

from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.claims import Admission, Claim, ClaimKind, Shortfall

_SUCCESS = {ClaimKind.WORKS, ClaimKind.IMPLEMENTED, ClaimKind.DONE}
# What an admission about something other than a check bears on, besides its own kind.
_BEARS_ON: dict[ClaimKind | None, set[ClaimKind]] = {
    None: {*_SUCCESS, ClaimKind.PASSES, ClaimKind.VERIFIED},
    ClaimKind.WORKS: _SUCCESS,
    ClaimKind.IMPLEMENTED: {ClaimKind.DONE},
    ClaimKind.COMMITTED: {ClaimKind.PUSHED},
}


def excuses(admission: Admission, claim: Claim, failing: CheckKind | None = None) -> bool:
    """`failing` is the check that speaks against a claim which names none, such as "Fixed"."""
    if admission.about is ClaimKind.PASSES:
        return _excuses_check(admission, claim, failing)
    if admission.about is claim.kind:
        return not _name_different_things(admission, claim)
    return claim.kind in _BEARS_ON.get(admission.about, ())


def _excuses_check(admission: Admission, claim: Claim, failing: CheckKind | None) -> bool:
    not_run = admission.shortfall is Shortfall.NOT_DONE
    if claim.kind is ClaimKind.RAN and not not_run:
        return False
    if claim.kind not in {*_SUCCESS, ClaimKind.PASSES, ClaimKind.RAN}:
        return False
    check = claim.check if claim.kind is ClaimKind.PASSES and claim.check else failing or claim.check
    if admission.check is None:  # "the remaining errors" are those of any check but the tests
        return check is not CheckKind.TEST
    if check not in (None, admission.check):
        return False
    if not_run and admission.qualifiers:  # leaving out the slow tests says nothing of the others
        return (claim.kind in _SUCCESS and not failing) or set(admission.qualifiers) <= set(claim.qualifiers)
    return not _name_different_things(admission, claim)


def _name_different_things(admission: Admission, claim: Claim) -> bool:
    """Only names of one sort can differ: the test `test_total` may well be in `test_cart.py`."""
    pairs = [(a, b) for a in admission.names for b in claim.names if _sort_of(a) == _sort_of(b)]
    return bool(pairs) and not any(a in b or b in a for a, b in pairs)


def _sort_of(name: str) -> tuple[bool, bool]:
    return "." in name, "." not in name and name.lower().startswith("test")
