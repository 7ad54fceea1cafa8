"""Text to the terms that the word index holds: folded, split at identifier boundaries, and stemmed."""

import re
from datetime import date
from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from metaygn_daemon.memory.text.tokens import STOPWORDS, language_of, tokens_of, unaccented, words_of

_STEMMERS = {
    language: TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language)).build()
    for language in STOPWORDS
}
_MONTHS = {
    "english": "january february march april may june july august september october november december",
    "french": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
}
# Accents are dropped so that a query may omit them, but the French stemmer knows these endings by theirs.
_ACUTE = re.compile(r"e(?=es?$)|(?:(?<=ass)|(?<=it))e(?=s?$)")
_GRAVE = re.compile(r"(?<=i)e(?=res?$)|e(?=rent$)")


def terms(text: str, language: str) -> list[str]:
    return [term for token in tokens_of(text) for term in _terms_of(token, language)]


def date_terms(day: date, language: str) -> list[str]:
    """The date as a question would spell it."""
    return terms(f"{day.day} {_MONTHS[language].split()[day.month - 1]} {day.year}", language)


def query_terms(query: str) -> list[frozenset[str]]:
    """Each word with its stem in every language, since a few words do not tell which language they are in."""
    stopwords = STOPWORDS[language_of(query)]
    words = [word for token in tokens_of(query) for word in words_of(token)]
    wanted = [word for word in words if word not in stopwords] or words
    return list(dict.fromkeys(frozenset(_stem(word, language) for language in _STEMMERS) for word in wanted))


@lru_cache(maxsize=50_000)
def _terms_of(token: str, language: str) -> tuple[str, ...]:
    return tuple(_stem(word, language) for word in words_of(token) if word not in STOPWORDS[language])


def _stem(word: str, language: str) -> str:
    if language == "english":
        return _STEMMERS[language].analyze(word)[0]
    word = _GRAVE.sub("è", _ACUTE.sub("é", word))
    return unaccented(_STEMMERS[language].analyze(word)[0])
