"""Search by meaning with the real model, and indexes that have gone wrong."""

import shutil
import sys

import lancedb
import numpy as np
import pytest
from tantivy import Index

from metaygn_daemon.memory.operations import Records
from metaygn_daemon.memory.search import vectors
from metaygn_daemon.memory.search.embedder import unit
from metaygn_daemon.memory.search.ranking import Search
from metaygn_daemon.memory.shapes import Record
from metaygn_daemon.memory.store.filters import SearchScope
from tests.memory.helper import Memory
from tests.support import eventually

NOTES = {
    "Puppy": "The dog barked at the postman all morning.",
    "Invoice": "Customers were billed twice for one purchase.",
    "Journal": "# Monday\nThe kettle broke.\n\n# Tuesday\nOur aeroplane landed late at the airport.",
}
PARAPHRASE = "duplicate payment charge"  # shares no word with the invoice


def fill(memory):
    ids = {title: memory.add(title, content, project="a") for title, content in NOTES.items()}
    memory.settle()
    return ids


@pytest.fixture
def semantic(home, model_files):
    with Memory(home, model="minilm") as memory:
        yield memory


def test_meaning_finds_what_words_cannot(semantic):
    ids = fill(semantic)
    discussed = semantic.add(
        "Choice", "We keep it.", context="The physician prescribed antibiotics.", project="a"
    )
    assert semantic.settle()["semantic"]
    assert semantic.search(PARAPHRASE) == [ids["Invoice"]]
    assert semantic.search("doctor medicine") == [discussed]
    assert semantic.hits("delayed flight")[0].heading == "Tuesday"
    assert semantic.search("quantum chromodynamics") == []
    assert semantic.search(PARAPHRASE, project="b") == semantic.search(PARAPHRASE, type="bug") == []


def test_an_old_vector_never_answers_for_new_text(semantic):
    ids = fill(semantic)
    semantic.edit(ids["Invoice"], title="Garden", content="Roses want pruning.")
    assert semantic.search(PARAPHRASE) == []
    assert semantic.search("roses") == [ids["Invoice"]]
    semantic.delete(ids["Puppy"])
    semantic.settle()
    assert semantic.search(PARAPHRASE) == semantic.search("noisy dog") == []
    assert semantic.search("trim the flowers") == [ids["Invoice"]]


def test_another_model_embeds_everything_again(home, model_files, tmp_path):
    """The folder holds the default model's weights, run with another preset's prefixes and a shorter size."""
    for file in model_files:
        shutil.copy(file, tmp_path)
    with Memory(home, model="minilm") as memory:
        ids = fill(memory)
    with Memory(home, model="nomic-embed", model_folder=str(tmp_path), dimensions=128) as memory:
        assert memory.settle()["semantic"]
        assert memory.search(PARAPHRASE)[0] == ids["Invoice"]
    assert "nomic-embed-text-v1.5 128 " in (home.data / "index/vectors/stamp").read_text()


def test_many_writes_are_compacted_and_a_large_table_is_searched_through_its_index(
    semantic, home, monkeypatch
):
    for name, value in {"_FEW_ROWS": 100, "_ROWS_PER_PARTITION": 50, "_LOOSE_WRITES": 3}.items():
        monkeypatch.setattr(vectors, name, value)
    fill(semantic)
    for batch in range(3):
        content = "\n\n".join(f"Shelf {batch}{number}" for number in range(50))
        semantic.operations.add_batch(Records([Record(title="Stock", content=content, project="a")]))
        semantic.settle()
    table = home.data / "index/vectors/vectors.lance"
    assert len(list((table / "data").iterdir())) < 4
    assert len(list((table / "_indices").glob("*/*"))) >= 3
    for filters in ({}, {"project": "a"}, {"type": "reference"}):
        assert semantic.hits(PARAPHRASE, **filters)[0].title == "Invoice"


def test_a_table_that_has_grown_fourfold_gets_new_partitions_and_drops_the_old(tmp_path, monkeypatch):
    for name, value in {"_FEW_ROWS": 100, "_ROWS_PER_PARTITION": 100, "_LOOSE_ROWS": 1}.items():
        monkeypatch.setattr(vectors, name, value)
    points = list(map(unit, np.random.default_rng(1).standard_normal((1200, 16), np.float32)))
    index, names = vectors.VectorIndex(tmp_path, 16, new=True), []
    for entries in range(300), range(300, 600), range(600, 1200):
        index.replace(entries, [vectors.Embedded(entry, 1, 0, 1, points[entry]) for entry in entries])
        index.tidy(more_to_come=False)
        built = lancedb.connect(tmp_path).open_table("vectors").list_indices()
        names.append([one.name for one in built if "vector" in one.columns])
        assert all(
            index.nearest(points[entry], SearchScope(), 1)[0].entry == entry for entry in (0, entries[-1])
        )
    assert names == [["trained_on_300"], ["trained_on_300"], ["trained_on_1200"]]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"model": "none"}, '`memory.model` is "none"'),
        ({"model": "minilm2"}, "Choose one of minilm, multilingual-e5"),
        ({"model": "minilm", "dimensions": 100}, "Choose from 384"),
        ({"model": "minilm", "model_folder": "~/nowhere"}, "must hold an .onnx file"),
    ],
)
def test_without_a_model_search_is_lexical_and_says_why(home, settings, reason):
    with Memory(home, **settings) as memory:
        entry = memory.add("Puppy", NOTES["Puppy"])
        answer = memory.operations.search(Search(q="barking"))
        assert ([hit.id for hit in answer["results"]], answer["semantic"]) == ([entry], False)
        assert reason in answer["notice"]
        assert not memory.settle()["semantic"]


def test_what_was_added_without_the_extra_is_embedded_once_it_is_there(home, model_files, monkeypatch):
    with Memory(home, model="minilm") as memory:
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "lancedb", None)
            ids = fill(memory)
            assert "metaygn[semantic]" in memory.settle()["notice"]
        memory.settle()
        assert memory.search(PARAPHRASE) == [ids["Invoice"]]


def garble(files):
    for file in [file for file in files if file.is_file() and file.name != "stamp"]:
        file.write_bytes(b"\xa5" * 100)


DAMAGE = {
    "removed": lambda index: shutil.rmtree(index),
    "all garbled": lambda index: garble(index.rglob("*")),
    "data garbled": lambda index: garble([*index.rglob("*.idx"), *index.rglob("data/*.lance")]),
    "half removed": lambda index: [
        shutil.rmtree(index / part) for part in ("words/passages", "vectors/vectors.lance")
    ],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(home, model_files, damage):
    with Memory(home, model="minilm") as memory:
        ids = fill(memory)
    DAMAGE[damage](home.data / "index")
    with Memory(home, model="minilm") as memory:
        assert memory.hits("kettle")[0].heading == "Monday"
        memory.settle()
        assert memory.search(PARAPHRASE) == [ids["Invoice"]]


def test_an_index_of_another_database_is_not_believed(home):
    with Memory(home) as memory:
        memory.add("Old", "The gasket leaks.")
        memory.settle()
    (home.data / "index").rename(home.data / "old")
    for file in home.data.glob("memory.db*"):
        file.unlink()
    with Memory(home) as memory:
        entry = memory.add("New", "The valve sticks.")
        memory.settle()
    shutil.rmtree(home.data / "index")
    (home.data / "old").rename(home.data / "index")
    with Memory(home) as memory:
        assert (memory.search("gasket"), memory.search("valve")) == ([], [entry])


def test_reindex_rebuilds_both_indexes(semantic, home):
    ids = fill(semantic)
    before = {*home.data.rglob("*.idx"), *home.data.rglob("data/*.lance")}
    semantic.operations.reindex()
    semantic.settle()
    assert before
    assert not any(file.exists() for file in before)
    assert semantic.search(PARAPHRASE) == semantic.search("billed") == [ids["Invoice"]]


def test_an_off_topic_query_finds_nothing_in_a_language_that_the_model_does_not_know(semantic):
    note = semantic.add("Clé expirée", "Le déploiement échoue quand la clé a expiré. Relancez la tâche.")
    semantic.settle()
    assert semantic.search("recette de la tarte aux pommes") == semantic.search("quel temps fait-il") == []
    assert semantic.search("déploiement") == [note]


def test_deleted_and_replaced_words_leave_the_index_files(memory, home):
    def on_disk():
        """Tantivy counts the documents that are only marked as deleted too."""
        eventually(lambda: not memory.operations.busy)
        searchers = [Index.open(str(meta.parent)).searcher() for meta in home.data.rglob("meta.json")]
        return [word for word in words if any(each.doc_freq("text", word) for each in searchers)]

    words = ("kumquat", "zucchini", "bergamot")
    records = [Record(title=word, content=word) for word in words]
    kumquat, zucchini, bergamot = (
        saved.id for saved in memory.operations.add_batch(Records(records))["entries"]
    )
    assert on_disk() == [*words]
    memory.delete(kumquat)
    assert on_disk() == ["zucchini", "bergamot"]
    memory.edit(zucchini, title="Squash", content="Squash")
    assert on_disk() == ["bergamot"]
    assert (memory.search("squash"), memory.search("bergamot")) == ([zucchini], [bergamot])
