"""Which embedding model the settings ask for, and where its files are."""

import hashlib
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.store.settings_file import load_toml

NO_MODEL = "none"
_TOKENIZER = "tokenizer.json"


class Preset(Struct, frozen=True, forbid_unknown_fields=True):
    repository: str
    files: tuple[str, ...]
    pooling: Literal["mean", "built-in"]
    sizes: tuple[int, ...]
    max_tokens: int
    unrelated: float
    unrelated_in: dict[str, float] = {}
    centred: bool = False
    query_prefix: str = ""
    document_prefix: str = ""


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path

    def fingerprint(self) -> str:
        with self.graph.open("rb") as graph:
            return hashlib.file_digest(graph, "sha256").hexdigest()


def chosen_preset(settings: MemorySettings) -> tuple[Preset, int]:
    """The preset and the size of its vectors."""
    presets = load_toml(bundled("config", "embedding_models.toml"), dict[str, Preset])
    if (preset := presets.get(settings.model)) is None:
        names = ", ".join([*presets, NO_MODEL])
        raise BadInputError(f'`memory.model` cannot be "{settings.model}". Choose one of {names}.')
    size = settings.dimensions or preset.sizes[0]
    if size not in preset.sizes:
        sizes = ", ".join(map(str, sorted(preset.sizes)))
        raise BadInputError(
            f"`memory.dimensions` cannot be {size} for {settings.model}. Choose from {sizes}."
        )
    return preset, size


def files_in(folder: Path, preset: Preset) -> ModelFiles:
    graphs = [folder / name for name in (preset.files[0], "onnx/model.onnx")] + sorted(folder.glob("*.onnx"))
    graph = next(filter(Path.is_file, graphs), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise BadInputError(
            f"{folder} must hold an .onnx file and {_TOKENIZER}. Check `memory.model_folder`."
        )
    return ModelFiles(graph, folder / _TOKENIZER)


def cached_files(preset: Preset) -> ModelFiles | None:
    """Never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(preset.repository, name) for name in (*preset.files, _TOKENIZER)]
    paths = [Path(path) for path in found if isinstance(path, str)]
    return ModelFiles(paths[0], paths[-1]) if len(paths) == len(found) else None


def download_files(preset: Preset) -> ModelFiles:
    from huggingface_hub import hf_hub_download

    try:
        paths = [Path(hf_hub_download(preset.repository, name)) for name in (*preset.files, _TOKENIZER)]
    except Exception as error:
        raise MetaygnError(
            f"{preset.repository} could not be downloaded ({type(error).__name__}). "
            "Check the network, or set `memory.model_folder`."
        ) from error
    return ModelFiles(paths[0], paths[-1])
