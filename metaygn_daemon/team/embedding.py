"""The embedding model as a team knows it. Nothing here downloads one."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from metaygn_daemon.memory.search import presets
from metaygn_daemon.memory.search.semantic import has_extra
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings.memory import MemorySettings

if TYPE_CHECKING:
    from metaygn_daemon.memory.search.embedder import Embedder, Vector


class Model:
    """It is loaded only when there is something to embed."""

    def __init__(self, preset: presets.Preset, size: int, files: presets.ModelFiles) -> None:
        self._preset, self._size, self._files = preset, size, files
        self.name = model_name(files.fingerprint(), size)

    @cached_property
    def embedder(self) -> "Embedder":
        from metaygn_daemon.memory.search.embedder import Embedder

        return Embedder(self._preset, self._size, self._files)


def model_name(fingerprint: str, size: int) -> str:
    """The same on every machine that has these weights."""
    return f"{fingerprint[:16]}/{size}"


def local_model(settings: MemorySettings) -> Model | None:
    """None if this machine has none. The memory itself tells people why."""
    if settings.model == presets.NO_MODEL or not has_extra():
        return None
    try:
        preset, size = presets.chosen_preset(settings)
        if settings.model_folder:
            return Model(preset, size, presets.files_in(Path(settings.model_folder).expanduser(), preset))
        files = presets.cached_files(preset)
    except MetaygnError:
        return None
    return Model(preset, size, files) if files else None


def halfvec(vector: "Vector") -> str:
    return orjson.dumps(vector.round(5), option=orjson.OPT_SERIALIZE_NUMPY).decode()
