import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaygn_daemon.memory.text.chunks import body_of, chunks_of, passages_of, title_of
from metaygn_daemon.memory.text.entities import ARTICLE, article_key, entities_of
from metaygn_daemon.memory.text.terms import query_terms, terms
from metaygn_daemon.memory.text.tokens import language_of
from tests.memory.helper import CODE


def cut(text):
    return [(chunk.heading, text[chunk.start : chunk.end]) for chunk in chunks_of(text)]


def test_an_article_is_a_chunk_under_its_heading_path():
    assert cut(CODE)[2] == (
        "Code des jardins › Livre IV : Clôtures › Article R*423-15",
        "Le maire instruit la demande de clôture.\n\nIl peut en charger un service départemental.",
    )
    assert len(cut(CODE)) == 4


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        (
            "Article 1er\nUn.\nArt. A423-3 - Objet\nDeux.",
            [("Article 1er", "Un."), ("Art. A423-3 - Objet", "Deux.")],
        ),
        ("Article 5 applies here.\n\nSo it does.", [("", "Article 5 applies here."), ("", "So it does.")]),
        (
            "Intro\n# A\none\n## B ##\ntwo\n# C#\nthree",
            [("", "Intro"), ("A", "one"), ("A › B", "two"), ("C#", "three")],
        ),
        ("Setup\n=====\none\n\nLinux\n-----\ntwo", [("Setup", "one"), ("Setup › Linux", "two")]),
        ("# Run\n```sh\n# a comment\n\nmake\n```", [("Run", "```sh\n# a comment\n\nmake\n```")]),
        (
            "#\u00a0A\none\nArticle\u00a0R.\u202f4\u00a0: B\ntwo",
            [("A", "one"), ("A › Article R. 4 : B", "two")],
        ),
        ("--- \ntitle: T \n--- \none\n\u00a0\ntwo", [("", "one"), ("", "two")]),
        ("one\n \ntwo", [("", "one"), ("", "two")]),
        ("one line\nand another", [("", "one line\nand another")]),
        ("# Only a heading", [("", "# Only a heading")]),
    ],
)
def test_chunks_are_articles_else_sections_else_paragraphs_else_the_whole(text, chunks):
    assert cut(text) == chunks


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('--- \ndate: 2026\ntitle: "Café" \n--- \n# Other', "Café"),
        ('---\ntitle: The "big" fix\n---\nText', 'The "big" fix'),
        ("---\ntags: [db]\n---\n\n# Café\nText", "Café"),
        ("\n#\u00a0Café #\nText", "Café"),
        ("Café\n====\nText", "Café"),
        ("Text\n\n# Later", ""),
        ("## Part\nText", ""),
    ],
)
def test_a_title_comes_from_the_front_matter_or_the_opening_heading(text, title):
    assert title_of(text) == title


def test_a_window_stops_at_a_heading():
    text = "# A\none\n\ntwo\n\nthree\n# B\nfour"
    windows = [passage.window for passage in passages_of(text, chunks_of(text))]
    assert windows == [slice(0, 2), slice(0, 3), slice(1, 3), slice(3, 4)]


def test_a_long_paragraph_is_cut_between_sentences_and_loses_nothing():
    text = " ".join(f"This is sentence {number}." for number in range(300))
    pieces = [text[passage.start : passage.end] for passage in passages_of(text, chunks_of(text))]
    assert " ".join(pieces) == text
    assert all(piece.endswith(".") and len(piece) <= 1000 for piece in pieces)


_AWKWARD = st.lists(
    st.sampled_from(["# ", "\n", "\n\n", "```", "===", "---\n", "a: b", "Article 2", "é", " "])
).map("".join)


@given(_AWKWARD.filter(str.strip), _AWKWARD.map(str.strip))
def test_any_text_gives_ordered_passages_inside_it(content, context):
    body = body_of(content, context)
    offsets = [offset for passage in passages_of(body, chunks_of(content, context)) for offset in passage[:2]]
    assert offsets
    assert offsets == sorted(offsets)
    assert offsets[-1] <= len(body)


@given(st.text())
def test_no_term_is_empty_or_holds_a_space(text):
    found = terms(text, language_of(text)) + [stem for stems in query_terms(text) for stem in stems]
    assert all(term and " " not in term for term in found)


@pytest.mark.parametrize(
    "written",
    [
        "Article R*423-15",
        "article R. 423-15",
        "art. R423-15",
        "art.\u00a0R.\u00a0423-15",
        "l'article *R423-15 du code",
    ],
)
def test_an_article_has_one_key_however_it_is_written(written):
    assert article_key(ARTICLE.search(written)) == "article r423-15"


def test_entities_are_told_from_ordinary_words():
    text = (
        "In ./src/api/auth.py:42, `Session.refresh_token` and parseConfig() broke (SHOP-142, #87) in v2.3; "
        "see Dockerfile. Needs 1.10.4, e.g. in UTF-8 with SHA-256, at 3.5 times the cost, then flush()."
    )
    assert entities_of(text) == {
        "src/api/auth.py": "files",
        "Session.refresh_token": "symbols",
        "parseConfig": "symbols",
        "SHOP-142": "tickets",
        "#87": "tickets",
        "v2.3": "versions",
        "Dockerfile": "files",
        "1.10.4": "versions",
        "flush": "symbols",
    }


@pytest.mark.parametrize(
    "forms", ["dépassé dépasser depasse", "créée créer creees", "premier première", "limite limités"]
)
def test_the_forms_of_a_french_word_share_a_stem_with_or_without_accents(forms):
    assert len(set(terms(forms, "french"))) == 1
