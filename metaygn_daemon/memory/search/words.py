"""BM25 on tantivy. Queries are built from terms and never parsed, so no character in one is an operator."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from tantivy import Document as Row
from tantivy import Index, Occur, Query, Schema, SchemaBuilder, Searcher

from metaygn_daemon.memory.search.indexes import DEPTH, Match, noticing_damage
from metaygn_daemon.memory.store.filters import SearchScope
from metaygn_daemon.memory.store.reading import Document
from metaygn_daemon.memory.text.chunks import own_heading, passages_of
from metaygn_daemon.memory.text.entities import ARTICLE, article_key
from metaygn_daemon.memory.text.terms import date_terms, query_terms, terms
from metaygn_daemon.memory.text.tokens import fold, language_of
from metaygn_daemon.store.home import private_folder

# Raise it with any change to the fields or to how text becomes terms.
FORMAT = 2
_WRITER_BYTES = 32 << 20
_MOST_TERMS, _MOST_PAIRS = 64, 12
# Two words of the query that stand side by side in the text count a little more than the same two apart.
_PAIR_WEIGHT = 0.3
_NAMED_ARTICLE_SCORE = 1000.0


def _schema() -> Schema:
    builder = SchemaBuilder()
    for name in ("entry", "project", "start", "end"):
        builder.add_integer_field(name, indexed=name in ("entry", "project"), fast=name != "project")
    builder.add_text_field("text", tokenizer_name="whitespace")
    for name in ("window", "label"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return builder.add_text_field("article", tokenizer_name="raw", index_option="basic").build()


_SCHEMA = _schema()


class WordQuery:
    def __init__(self, text: str) -> None:
        self.terms = {stem for stems in query_terms(text)[:_MOST_TERMS] for stem in stems}
        pairs = list(dict.fromkeys(pairwise(terms(text, language_of(text)))))[:_MOST_PAIRS]
        phrases = [
            Query.boost_query(Query.phrase_query(_SCHEMA, "text", [*pair]), _PAIR_WEIGHT) for pair in pairs
        ]
        # The second search is for a bare number, as in "R*423-15".
        cited = [*ARTICLE.finditer(text), ARTICLE.fullmatch(f"article {text.strip()}")]
        keys = {article_key(found) for found in cited if found} | {f"={fold(text.strip())}"}
        self.articles = [
            Query.const_score_query(query, _NAMED_ARTICLE_SCORE) for query in _each("article", keys)
        ]
        self.text = _each("text", self.terms) + phrases
        self.window, self.label = _each("window", self.terms), _each("label", self.terms)
        self.within_entry = self.text + [Query.boost_query(term, 0.5) for term in self.window] + self.articles


class WordMatches(NamedTuple):
    documents: list[Match]
    paragraphs: list[Match]
    windows: list[Match]
    articles: list[Match]


class _Level:
    """Documents and passages are indexed apart, because BM25 weighs a length against the index's average."""

    def __init__(self, folder: Path) -> None:
        self._index = Index(_SCHEMA, str(private_folder(folder)))
        self._index.config_reader("manual")
        self.writer = self._index.writer(_WRITER_BYTES, 1)
        self.searcher: Searcher = self._index.searcher()

    def commit(self) -> None:
        self.writer.commit()
        self._index.reload()
        self.searcher = self._index.searcher()

    def best(self, wanted: list[Query], limits: list[Query], depth: int = DEPTH) -> list[Match]:
        if not wanted:
            return []
        query = Query.boolean_query([(Occur.Should, part) for part in wanted])
        if limits:
            query = query.and_must_match(*(Query.const_score_query(limit, 0) for limit in limits))
        searcher = self.searcher
        with noticing_damage():
            hits = searcher.search(query, depth, count=False).hits
            addresses = [address for _, address in hits]
            columns = [
                cast(list[int], searcher.fast_field_values(name, addresses))
                for name in ("entry", "start", "end")
            ]
        return list(map(Match, [score for score, _ in hits], *columns))


class WordIndex:
    def __init__(self, folder: Path) -> None:
        with noticing_damage():
            self._documents, self._passages = _Level(folder / "documents"), _Level(folder / "passages")

    @property
    def sizes(self) -> tuple[int, int]:
        """How many documents and how many passages."""
        return self._documents.searcher.num_docs, self._passages.searcher.num_docs

    def replace(self, entries: Collection[int], documents: Iterable[Document]) -> None:
        """Drop the entries, then add the documents, in one commit."""
        rows = [_rows(document) for document in documents]
        with noticing_damage():
            for level in (self._documents, self._passages):
                level.writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "entry", list(entries)))
            for whole, passages in rows:
                self._documents.writer.add_document(whole)
                for passage in passages:
                    self._passages.writer.add_document(passage)
            self._documents.commit()
            self._passages.commit()

    def documents(self, query: WordQuery, scope: SearchScope, depth: int) -> list[Match]:
        return self._documents.best(query.text, _limits(scope), depth)

    def search(self, query: WordQuery, scope: SearchScope) -> WordMatches:
        limits = _limits(scope)
        return WordMatches(
            self._documents.best(query.text, limits),
            self._passages.best(query.text + query.label, limits),
            self._passages.best(query.window + query.label, limits),
            self._passages.best(query.articles, limits),
        )

    def passages(self, query: WordQuery, entry: int, depth: int) -> list[Match]:
        within = [Query.term_query(_SCHEMA, "entry", entry, "basic")]
        return self._passages.best(query.within_entry, within, depth)

    def close(self) -> None:
        """Leaves no thread that could still write to the folder."""
        with noticing_damage():
            for level in (self._documents, self._passages):
                level.writer.wait_merging_threads()


def _each(field: str, wanted: Iterable[str]) -> list[Query]:
    return [Query.term_query(_SCHEMA, field, term, "freq") for term in sorted(wanted)]


def _limits(scope: SearchScope) -> list[Query]:
    if scope.entries is not None:
        return [Query.term_set_query(_SCHEMA, "entry", list(scope.entries))]
    return [] if scope.project is None else [Query.term_query(_SCHEMA, "project", scope.project, "basic")]


def _rows(document: Document) -> tuple[Row, list[Row]]:
    body = document.body
    language = language_of(f"{document.title}\n{body}")

    def analysed(text: str) -> str:
        return " ".join(terms(text, language))

    def row(start: int, end: int, **texts: str) -> Row:
        made = Row(**texts)
        for name, number in (
            ("entry", document.id),
            ("project", document.project),
            ("start", start),
            ("end", end),
        ):
            made.add_integer(name, number)
        return made

    label = " ".join(
        [analysed(" ".join([document.title, *document.tags])), *date_terms(document.day, language)]
    )
    passages = passages_of(body, document.chunks)
    texts = [analysed(body[passage.start : passage.end]) for passage in passages]
    headings = {path: (analysed(own_heading(path)), analysed(path)) for path in {p.heading for p in passages}}
    rows = []
    for passage, text in zip(passages, texts, strict=True):
        own, path = headings[passage.heading]
        window = " ".join([path, *texts[passage.window]])
        rows.append(row(passage.start, passage.end, text=f"{own} {text}", window=window, label=label))
        opens_section = passage.window.start == len(rows) - 1
        name = own_heading(passage.heading) or document.title
        if opens_section and (article := ARTICLE.match(name)):
            # A code can hold both R431-16 and R*431-16, so the exact spelling counts once more.
            rows[-1].add_text("article", article_key(article))
            rows[-1].add_text("article", f"={fold(name)}")
    return row(0, 0, text=f"{label} {analysed(body)}"), rows
