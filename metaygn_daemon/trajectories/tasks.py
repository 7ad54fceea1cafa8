"""A proven fix as an instance in SWE-bench's columns."""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import Struct

from metaygn_daemon.model.proof import Proof
from metaygn_daemon.trajectories.entries import Json, iso_time
from metaygn_daemon.trajectories.prose import without_markup


class Fix(Struct, frozen=True, kw_only=True):
    """No file is in both patches, so they apply to the commit in either order."""

    repository: str  # as "owner/name", or a folder's name
    base_commit: str
    patch: str
    test_patch: str


def problem_statement(prompts: Sequence[str]) -> str:
    typed = (without_markup(prompt).strip() for prompt in prompts)
    return "\n\n".join(dict.fromkeys(filter(None, typed)))


def instance(fix: Fix, statement: str, proof: Proof) -> Json:
    name = sha256(f"{proof.session_id}\n{proof.snapshot}".encode()).hexdigest()[:12]
    return {
        "instance_id": f"{fix.repository.replace('/', '__')}-{name}",
        "repo": fix.repository,
        "base_commit": fix.base_commit,
        "problem_statement": statement,
        "patch": fix.patch,
        "test_patch": fix.test_patch,
        "FAIL_TO_PASS": list(proof.fail_to_pass),
        "PASS_TO_PASS": list(proof.pass_to_pass),
        "created_at": iso_time(proof.time),
        "session_id": proof.session_id,
        "checks": [{"command": check.command, "folder": check.folder or "."} for check in proof.commands],
    }
