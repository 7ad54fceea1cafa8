"""Writing an export to stdout or to a file."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from metaygn_daemon.model.errors import BadInputError


def write_lines(lines: Iterable[bytes], path: Path | None) -> None:
    """A failure leaves the file that was there."""
    if path is None or str(path) == "-":
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            stream.writelines(lines)
    elif not (target := path.resolve()).parent.is_dir():
        raise BadInputError(f"{path.parent} is not a folder. Create it, or write somewhere else.")
    else:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.writelines(lines)
            draft.replace(target)
