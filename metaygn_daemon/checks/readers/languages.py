"""How gcc and javac label an error in the languages that they ship."""

_WORDS = (
    *("error", "Fehler", "erreur", "errore", "erro", "fout", "fel", "virhe", "fejl", "hata", "lỗi"),
    *("ошибка", "помилка", "エラー", "错误", "錯誤"),
)
# With room for "fatal" on either side. Chinese has a colon of its own.
ERROR_LABEL = rf"(?:\w{{1,14}} |致命|致命的)?(?:{'|'.join(_WORDS)})(?: fatale?)?(?:[ \xa0]?: |：)"
ERROR_MARKS = tuple(f" {word}" for word in _WORDS)
