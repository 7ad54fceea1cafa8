"""Errors that are expected, and so reach people as one line instead of a traceback."""


class MetaygnError(Exception):
    """The message says what went wrong and what to do about it."""

    code = "failed"
    http_status = 503


class BadInputError(MetaygnError):
    """The caller sent something that cannot be used."""

    code = "bad_request"
    http_status = 400


class ConflictError(MetaygnError):
    """What the caller saw has changed since."""

    code = "conflict"
    http_status = 409


class NotFoundError(MetaygnError):
    code = "not_found"
    http_status = 404
