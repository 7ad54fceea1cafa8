"""What can be done to an export, and what the verifier says about it."""

import codecs
import json
import re
import shutil
from types import SimpleNamespace

import msgspec
import pytest
import rfc8785
from cryptography.exceptions import InvalidSignature
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.keys import key_file
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.trajectories import entries
from metaygn_daemon.trajectories.checkpoints import read_checkpoint
from metaygn_daemon.trajectories.signing import Purpose, Signer, fingerprint
from tests.trajectories import independent_verifier
from tests.trajectories.episodes import checked, exported, key_of, record_many, rows

FORGER = Signer(bytes(32))


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Four records, a rotation, three more, and the second one erased."""
    with open_trajectories(Home.at(tmp_path_factory.mktemp("log")), TrajectorySettings()) as log:
        record_many(log, 4)
        old_key, plain = key_of(log), exported(log)
        log.rotate_key()
        record_many(log, 3, start=4)
        log.erase_records([rows(log)[1]["id"]])
        return SimpleNamespace(
            old_key=old_key,
            key=key_of(log),
            plain=plain,
            complete=exported(log),
            filtered=exported(log, project="/srv/shop", extends=checkpoint_of(plain)),
        )


def checkpoint_of(lines):
    return read_checkpoint(json.loads(lines[-1]))


def failure(lines, key=None, extends=None):
    report = checked(lines, key, extends)
    assert not report.ok
    return f"{report.problem.line}: {report.problem.reason}"


def as_line(value):
    return json.dumps(value).encode() + b"\n"


def re_signed(lines, start=0):
    """What somebody with a key of their own can make, chain and all."""
    forged, previous = lines[:start], json.loads(lines[start])["proof"]["previous"]
    for line in lines[start:-1]:
        body, old = entries.split(json.loads(line))
        position = entries.Position(old.log, old.index, previous)
        line, proof = entries.signed_line(body | {"goal": "Forged."}, position, bytes(16), FORGER)
        forged.append(line)
        previous = proof.leaf.hex()
    return [*forged, forged_checkpoint(forged, lines)]


def forged_checkpoint(forged, original):
    root = independent_verifier.tree_hash([entries.split(json.loads(line))[1].leaf for line in forged])
    checkpoint = msgspec.structs.replace(
        checkpoint_of(original), size=len(forged), root=root.hex(), key=FORGER.key
    )
    return checkpoint.signed_line(FORGER)


@pytest.mark.parametrize(("kind", "records"), [("complete", 6), ("filtered", 4)])
def test_both_verifiers_accept_an_export_with_the_old_key_or_the_new(history, kind, records):
    lines = getattr(history, kind)
    for key in history.old_key, history.key:
        report = checked(lines, key)
        assert (report.problem, report.records, report.signer_checked) == (None, records, True)
        assert (report.earlier_signers, report.signer) == (
            [fingerprint(history.old_key)],
            fingerprint(history.key),
        )
        assert len(independent_verifier.verify(b"".join(lines), key)) == records


@pytest.mark.parametrize("kind", ["complete", "filtered"])
def test_the_independent_verifier_can_refuse(history, kind):
    lines = getattr(history, kind)
    data = b"".join(lines)
    for bad in data.replace(b"Fix the", b"Hide the"), b"".join(lines[1:]), b"".join(re_signed(history.plain)):
        with pytest.raises((AssertionError, InvalidSignature)):
            independent_verifier.verify(bad, history.key)


def test_an_empty_log_and_an_empty_selection_verify(log):
    assert checked(exported(log), key_of(log)).ok
    record_many(log, 2)
    assert checked(exported(log, project="/srv/sho"), key_of(log)).checkpoint.selection.lines == 0


@pytest.mark.parametrize("kind", ["complete", "filtered"])
@pytest.mark.parametrize(
    ("change", "line", "reason"),
    [
        (
            lambda all_: [*all_[:3], all_[3].replace(b'"success":true', b'"success":false'), *all_[4:]],
            4,
            "edited",
        ),
        (lambda all_: all_[1:], 1, "removed"),
        (lambda all_: all_[:2] + all_[3:], 3, "removed"),
        (lambda all_: all_[:2] + all_[1:], 3, "repeated"),
        (lambda all_: [all_[0], all_[2], all_[1], *all_[3:]], 2, "reordered"),
        (lambda all_: [*all_[:3], all_[3][:200]], 4, "cut off"),
        (lambda all_: all_[:4], 5, "checkpoint is missing"),
        (lambda all_: [], 1, "checkpoint is missing"),
        (lambda all_: all_[:4] + all_[-1:], 5, None),
        (lambda all_: [b'{"goal":"Other.",' + all_[0][1:], *all_[1:]], 1, 'duplicate key "goal"'),
        (
            lambda all_: [all_[0].replace(b'{"success"', b'{"success":0,"success"'), *all_[1:]],
            1,
            "duplicate key",
        ),
        (lambda all_: [b"\n", b"\r\n", b"[" * 5000 + b"]" * 5000], 3, None),
        (lambda all_: [all_[0].replace(b":2500", b":1e999"), *all_[1:]], 1, None),
        (lambda all_: [all_[0].replace(b":2500", b":" + b"9" * 18), *all_[1:]], 1, "number"),
        (lambda all_: [all_[0].replace(b"Fix", b"\\ud800"), *all_[1:]], 1, None),
    ],
)
def test_the_first_bad_line_is_named(history, kind, change, line, reason):
    said = failure(change(getattr(history, kind)), history.key)
    assert said.startswith(f"{line}: ")
    assert reason is None or reason in said


def test_nothing_may_follow_the_checkpoint(history):
    assert failure(history.plain + history.plain).startswith("6: it comes after the checkpoint")


def test_a_forgery_with_another_key_passes_only_unchecked(history):
    forged = re_signed(history.plain)
    report = checked(forged)
    assert (report.ok, report.signer, report.signer_checked) == (True, fingerprint(FORGER.key), False)
    assert failure(forged, history.old_key).startswith("1: it is signed with another key")
    assert failure(re_signed(history.plain, 2)).startswith("3: it is signed with another key")
    assert failure(forged[:1] + history.plain[1:], history.old_key).startswith(
        "1: it is signed with another key"
    )
    cut = history.plain[:2]
    assert "3: it is signed with another key" in failure([*cut, forged_checkpoint(cut, history.plain)])


@pytest.mark.parametrize(
    ("lost", "reason"), [(True, "5: the log passes to a key"), (False, "5: the old key did not sign")]
)
def test_a_forger_cannot_announce_a_change_of_key(history, lost, reason):
    last = entries.split(json.loads(history.plain[-2]))[1]
    handover = msgspec.structs.replace(FORGER.hand_over(FORGER.key), old=history.old_key)
    body = entries.key_change([], history.old_key, 0) if lost else entries.key_change([handover], None, 0)
    line, _ = entries.signed_line(body, entries.Position(last.log, 4, last.leaf.hex()), bytes(16), FORGER)
    forged = [*history.plain[:-1], line]
    assert failure([*forged, forged_checkpoint(forged, history.plain)], history.old_key).startswith(reason)


def test_only_the_signer_can_erase_or_bring_back_a_record(history):
    forged = [entries.erased_line(history.plain[0], 0, FORGER), *history.plain[1:]]
    assert failure(forged).startswith("1: its erasure is signed with a key that this log never had")
    restored = [history.complete[0], history.plain[1], *history.complete[2:]]
    assert "number of erased records" in failure(restored)


def test_a_signature_serves_one_purpose(history):
    body, proof = entries.split(json.loads(re_signed(history.plain)[0]))
    proof.signature = FORGER.sign(Purpose.CHECKPOINT, proof.entry)
    assert failure([entries.as_line(body, proof)]).startswith("1: its signature is wrong")


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
        lambda data: data.rstrip(),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: b"".join(as_line(dict(sorted(json.loads(line).items()))) for line in data.splitlines()),
        lambda data: re.sub(rb'("(?:progress|index|size|format_version)":\d+)', rb"\1.0", data),
    ],
    ids=["crlf", "bom", "blank lines", "no last newline", "utf-16", "another JSON writer", "1.0 for 1"],
)
def test_how_a_file_is_saved_does_not_matter(history, save):
    data = b"".join(history.complete)
    assert save(data) != data
    assert checked([save(data)], history.key).records == 6
    assert checked([save(data)], history.key).ok


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats(0, 1) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def places(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def content(data):
    try:
        return [rfc8785.dumps(json.loads(line)) for line in data.splitlines() if line.strip()]
    except ValueError:
        return None


@pytest.mark.parametrize("kind", ["complete", "filtered"])
def test_no_single_field_can_be_removed_blanked_or_added(history, kind):
    lines = getattr(history, kind)
    for number in (0, 1, 2, 4, len(lines) - 1):  # a line of every kind
        for place in range(len(list(places(json.loads(lines[number]))))):
            for change in "remove", "blank", "add":
                value = json.loads(lines[number])
                container, key = list(places(value))[place]
                if change == "remove":
                    del container[key]
                elif change == "blank":
                    container[key] = 0 if container[key] is None else None
                else:
                    container[key] = (
                        container[key] | {"new": None} if isinstance(container[key], dict) else [0]
                    )
                report = checked([*lines[:number], as_line(value), *lines[number + 1 :]])
                # Without its inclusion proof, the log's first line is the good start of a complete export.
                blamed = 2 if (number, key, change) == (0, "inclusion", "remove") else number + 1
                assert report.problem.line == blamed


@settings(max_examples=400)
@given(st.data())
def test_every_change_to_the_content_is_detected(history, data):
    original = getattr(history, data.draw(st.sampled_from(["complete", "filtered"])))
    lines, random = list(original), data.draw(st.randoms(use_true_random=True))
    number = random.randrange(len(lines))
    match random.choice(["field", "byte", "digit", "lines"]):
        case "field":
            value = json.loads(lines[number])
            container, key = random.choice(list(places(value)))
            container[key] = data.draw(JSON_VALUES)
            lines[number] = as_line(value)
        case "byte":
            line, at = lines[number], random.randrange(len(lines[number]))
            lines[number] = (
                line[:at] + random.randbytes(random.randrange(3)) + line[at + random.randrange(3) :]
            )
        case "digit":
            line = lines[number]
            at = random.choice([at for at, byte in enumerate(line) if byte in b"0123456789abcdef"])
            lines[number] = line[:at] + random.choice("0123456789abcdefABCDEF").encode() + line[at + 1 :]
        case "lines":
            others = history.plain[:-1] + history.complete + history.filtered
            lines[number : number + random.randrange(3)] = random.choices(others, k=random.randrange(3))
    assume(content(b"".join(lines)) != content(b"".join(original)))
    assert not checked(lines).ok


@pytest.mark.parametrize("kind", ["complete", "filtered"])
def test_a_later_export_extends_an_earlier_one(history, kind):
    assert checked(getattr(history, kind), history.key, checkpoint_of(history.plain)).ok
    assert "shorter" in failure(history.plain, extends=checkpoint_of(history.complete))


def test_the_signer_cannot_rewrite_history_unnoticed(log, home, tmp_path):
    record_many(log, 2)
    shutil.copytree(home.data, tmp_path / "fork")
    record_many(log, 1, start=2)
    earlier = checkpoint_of(exported(log))
    with open_trajectories(Home.at(tmp_path / "fork"), TrajectorySettings()) as fork:
        record_many(fork, 3, start=10)
        assert checked(exported(fork), key_of(log)).ok
        assert "rewritten" in failure(exported(fork), extends=earlier)
        assert "no proof" in failure(exported(fork, project="/srv"), extends=earlier)
        with pytest.raises(BadInputError, match="does not extend"):
            exported(fork, extends=earlier)


def test_a_key_given_out_before_any_record_survives_rotations(log):
    keys = [key_of(log)]
    for _ in range(2):
        log.rotate_key()
        keys.append(key_of(log))
    record_many(log, 1)
    assert len(set(keys)) == 3
    assert all(checked(exported(log), key).ok for key in keys)


def test_after_a_lost_key_the_new_one_vouches_and_says_so(log, home):
    record_many(log, 2)
    old_key, before = key_of(log), exported(log)
    key_file(home).unlink()
    record_many(log, 1, start=2)
    report = checked(exported(log), key_of(log), checkpoint_of(before))
    assert (report.ok, report.records, report.lost_signers) == (True, 3, [fingerprint(old_key)])
    assert failure(exported(log), old_key).startswith("3: the log passes to a key")
    assert checked(before, old_key).ok


def test_a_damaged_key_is_never_replaced_and_episodes_wait_for_it(log, home):
    key, saved = key_of(log), key_file(home).read_bytes()
    key_file(home).write_bytes(saved[:20])
    with pytest.raises(MetaygnError, match="Restore it from a backup"):
        record_many(log, 1)
    key_file(home).write_bytes(saved)
    assert log.seal() == checked(exported(log), key).records == 1
