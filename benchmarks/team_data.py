"""A synthetic team, written straight into PostgreSQL.

Words are drawn from the embedding model's vocabulary, with Zipf's frequencies. Each document has a topic, and
a passage's vector is the model's vector for that topic plus noise. Trajectories are signed and chained.
"""

import hashlib
import itertools
import json
import random
from functools import partial
from unittest import mock

import msgspec
import numpy as np
import orjson

from metaygn_daemon.memory.search import presets
from metaygn_daemon.model.episodes import Attachments
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.team.embedding import Model, halfvec
from metaygn_daemon.team.fixes import Fix
from metaygn_daemon.team.labels import sign_label
from metaygn_daemon.team.words import tsvector
from metaygn_daemon.trajectories import entries, merkle, records
from metaygn_daemon.trajectories.checkpoints import Checkpoint
from metaygn_daemon.trajectories.signing import Signer
from tests.trajectories.episodes import DAY, NOON, episode, task_of

REPOSITORIES = [f"example.com/acme/project-{number}" for number in range(20)]
SHARES = [1 / rank for rank in range(1, len(REPOSITORIES) + 1)]  # from 28% of everything down to 1.4%
TOPICS, PASSAGES_PER_DOCUMENT, LESSONS_PER_MEMBER = 2000, 10, 200


class Language:
    def __init__(self):
        preset, size = presets.chosen_preset(MemorySettings())
        files = presets.cached_files(preset) or presets.download_files(preset)
        self.model, self.chance = Model(preset, size, files), random.Random(1)
        vocabulary = json.loads(files.tokenizer.read_text())["model"]["vocab"]
        self._words = [word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 3]
        # The commonest words of a language are stop words, so the ranks start after them.
        self._frequencies = list(itertools.accumulate(1 / (50 + rank) for rank in range(len(self._words))))
        self.topics = [self.chance.sample(self._words, 8) for _ in range(TOPICS)]

    def text(self, topic, on_topic, others):
        drawn = self.chance.choices(self._words, cum_weights=self._frequencies, k=others)
        return " ".join([*self.chance.sample(self.topics[topic], on_topic), *drawn])

    def lesson(self, project, signature):
        fix = f"changed «{self.text(0, 0, 5)}» to «{self.text(0, 0, 5)}» in «app.py»"
        return Lesson(project, signature, f"test_{signature}", fix, self.text(0, 0, 8), ("app.py",))

    def repository(self):
        return self.chance.choices(REPOSITORIES, SHARES)[0]


def add_machines(db, roles):
    for role in roles:
        log, key = hashlib.sha256(role.encode()).hexdigest()[:16], _signer(role).key
        db.execute("INSERT INTO machines (role, log, key) VALUES (%s, %s, %s)", (role, log, key))


def add_documents(db, language, members, passages):
    """The indexes are built afterwards, which is quicker."""
    indexes = db.execute(
        "SELECT indexname, indexdef FROM pg_indexes WHERE indexname IN "
        "('documents_by_words', 'passages_by_meaning_384')"
    ).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    centres = [language.model.embedder.document(" ".join(words)) for words in language.topics]
    noise, size = np.random.default_rng(1), len(centres[0])
    for first in range(1, passages // PASSAGES_PER_DOCUMENT + 1, 500):
        documents, parts = [], []
        for number in range(first, min(first + 500, passages // PASSAGES_PER_DOCUMENT + 1)):
            topic, repository, machine = (
                language.chance.randrange(TOPICS),
                language.repository(),
                number % members + 1,
            )
            title = language.text(topic, 2, 3)
            texts = [language.text(topic, 2, 28) for _ in range(PASSAGES_PER_DOCUMENT)]
            content = "\n\n".join(texts)
            words = tsvector(content, "english", title=title, repository=repository)
            documents.append(
                (machine, "note", number, repository, "", title, "til", [], [], "2026-01-01", words, content)
            )
            offsets = noise.normal(size=size) + noise.normal(size=(len(texts), size))
            vectors = centres[topic] + 0.6 * offsets / size**0.5
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            parts += [
                (
                    number,
                    machine,
                    place,
                    repository,
                    language.model.name,
                    halfvec(vector),
                    tsvector(text, "english"),
                    "",
                    text,
                )
                for place, (text, vector) in enumerate(zip(texts, vectors, strict=True), 1)
            ]
        columns = (
            "machine, kind, key, repository, digest, title, type, tags, lessons, created_at, words, content"
        )
        _copy(db, f"documents ({columns})", documents)
        _copy(db, "passages", parts)
    for _, definition in indexes:
        db.execute(definition)


def add_lessons(db, language, members):
    rows = []
    for machine, number in itertools.product(range(1, members + 1), range(LESSONS_PER_MEMBER)):
        lesson = language.lesson(language.repository(), f"{machine:04}{number:08}")
        fixes = msgspec.json.encode([Fix(lesson.id, lesson=lesson)]).decode()
        rows.append((machine, lesson.project, lesson.signature, number // 10 + 1, "", fixes))
    _copy(db, "lessons", rows)
    db.execute("UPDATE machines SET version = (SELECT max(version) FROM lessons)")


def add_trajectories(db, language, roles, count):
    template = records.trajectory(episode(), task_of(episode()), Attachments(), NOON, str)
    # For these records, sorted JSON is the canonical form, and is made fifty times faster.
    with mock.patch.object(entries, "canonical", partial(orjson.dumps, option=orjson.OPT_SORT_KEYS)):
        for machine, role in enumerate(roles, 1):
            _add_log(db, language, template, machine, role, count // len(roles))


def _add_log(db, language, template, machine, role, size):
    signer, tree, previous, rows = _signer(role), merkle.Frontier(), None, []
    log = db.execute("SELECT log FROM machines WHERE id = %s", (machine,)).fetchone()[0]
    for position in range(size):
        body = template | {
            "id": f"{machine:04}{position:012}",
            "timestamp": entries.iso_time(NOON + position * 365 * DAY / size),
            "goal": language.text(0, 0, 30),
        }
        salt, repository = language.chance.randbytes(entries.SALT_BYTES), language.repository()
        line, proof = entries.signed_line(body, entries.Position(log, position, previous), salt, signer)
        rows.append((machine, position, repository, sign_label(signer, proof.leaf, repository), line))
        tree.add(proof.leaf)
        previous = proof.leaf.hex()
    _copy(db, "trajectories", rows)
    checkpoint = Checkpoint(
        timestamp=entries.iso_time(NOON), log=log, size=size, root=tree.root().hex(), erased=0, key=signer.key
    )
    db.execute("UPDATE machines SET checkpoint = %s WHERE id = %s", (checkpoint.signed_line(signer), machine))


def _signer(role):
    return Signer(hashlib.sha256(role.encode()).digest())


def _copy(db, table, rows):
    with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
