"""One JSON object per line, redacted, in files that rotate."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.store.home import private_folder

FILE_BYTES = 2 << 20
OLD_FILES = 3
FIELD_CHARACTERS = 8000


def log_to(path: Path | None) -> None:
    """To stderr, without a path or where the file cannot be written. Libraries' logs take the same way."""
    handler: logging.Handler = logging.StreamHandler()
    if path:
        try:
            private_folder(path.parent)
            handler = RotatingFileHandler(path, maxBytes=FILE_BYTES, backupCount=OLD_FILES, encoding="utf-8")
        except OSError:
            pass
    processors = structlog.processors
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                processors.TimeStamper("iso"),
                processors.format_exc_info,
                _redacted,
                processors.JSONRenderer(),
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.raiseExceptions = False  # a full disk must not turn each log line into a traceback
    structlog.configure(
        [structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def _redacted(_logger: WrappedLogger, _method: str, fields: EventDict) -> EventDict:
    return {
        key: value if isinstance(value, int | float | None) else excerpt(str(value), FIELD_CHARACTERS)
        for key, value in fields.items()
    }
