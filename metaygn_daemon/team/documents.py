"""A document as the server indexes it: its words, and its passages with their vectors."""

from typing import NamedTuple

from metaygn_daemon.memory.text.chunks import chunks_of, own_heading, passages_of
from metaygn_daemon.memory.text.tokens import language_of
from metaygn_daemon.team.embedding import Model, halfvec
from metaygn_daemon.team.outgoing import Document
from metaygn_daemon.team.server import Server
from metaygn_daemon.team.state import Sent
from metaygn_daemon.team.words import tsvector

MOST_PASSAGES = 2000  # the words of the rest still find the document

_ADD_DOCUMENT = """
INSERT INTO documents
    (machine, kind, key, repository, digest, title, type, tags, lessons, created_at, words, content)
VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, coalesce(to_timestamp(%s), now()), %s::tsvector, %s) RETURNING id
"""
_ADD_PASSAGE = """
INSERT INTO passages (document, machine, repository, number, model, embedding, words, heading, text)
VALUES (%s, %s, %s, %s, %s, %s::halfvec, %s::tsvector, %s, %s)
"""
_PASSAGES_AT_ONCE = 100


class _Passage(NamedTuple):
    number: int
    model: str | None
    embedding: str | None
    words: str
    heading: str
    text: str


class Indexed(NamedTuple):
    """With all that is slow to work out, so that no transaction is open meanwhile."""

    document: Document
    words: str
    passages: list[_Passage]


def index(document: Document, repository: str, model: Model | None) -> Indexed:
    content = document.content
    language, passages = language_of(content), []
    for number, passage in enumerate(passages_of(content, chunks_of(content))[:MOST_PASSAGES], 1):
        text, heading = content[passage.start : passage.end], own_heading(passage.heading)
        in_context = "\n".join(filter(None, [document.title if number == 1 else "", heading, text]))
        embedding = halfvec(model.embedder.document(in_context)) if model else None
        words = tsvector(in_context, language)
        passages.append(_Passage(number, model.name if model else None, embedding, words, heading, text))
    all_text = " ".join([content, *document.tags])
    return Indexed(
        document, tsvector(all_text, language, title=document.title, repository=repository), passages
    )


def write(server: Server, machine: int, row: Sent, indexed: Indexed | None) -> None:
    """Replace the document, or only delete it."""
    server.rows(
        "DELETE FROM documents WHERE (machine, kind, key, repository) = (%s, %s, %s, %s)", (machine, *row[:3])
    )
    if indexed is None:
        return
    document = indexed.document
    about = (document.title, document.type, document.tags, document.lessons, document.created_at)
    added = server.row(_ADD_DOCUMENT, (machine, *row, *about, indexed.words, document.content))
    for start in range(0, len(indexed.passages), _PASSAGES_AT_ONCE):
        some = indexed.passages[start : start + _PASSAGES_AT_ONCE]
        server.for_each(_ADD_PASSAGE, [(added.id, machine, row.repository, *passage) for passage in some])
