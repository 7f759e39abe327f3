"""The one tree of errors. Services send them as RFC 9457 problem documents; the client raises them again."""

from typing import ClassVar


class FramescoutError(Exception):
    """Base of every error. The message names the cause and the remedy."""

    status: ClassVar[int] = 500
    title: ClassVar[str] = "Internal error"

    @classmethod
    def problem_type(cls) -> str:
        return "urn:framescout:" + cls.title.lower().replace(" ", "-")


class UnauthorizedError(FramescoutError):
    status, title = 401, "Unauthorized"


class ForbiddenError(FramescoutError):
    status, title = 403, "Forbidden"


class NotFoundError(FramescoutError):
    status, title = 404, "Not found"


class ConflictError(FramescoutError):
    status, title = 409, "Conflict"


class TooLargeError(FramescoutError):
    status, title = 413, "Too large"


class InvalidRequestError(FramescoutError):
    status, title = 422, "Invalid request"


class UnreadableVideoError(InvalidRequestError):
    title = "Unreadable video"


class UnreadableSubtitlesError(InvalidRequestError):
    title = "Unreadable subtitles"


class UnavailableError(FramescoutError):
    """Something that the call needs is away: a service, a share or a model. Trying later may work."""

    status, title = 503, "Unavailable"


class OverloadedError(UnavailableError):
    status, title = 429, "Overloaded"


class AbandonedError(FramescoutError):
    """Ends the work of a call whose caller has hung up. Only logs and metrics show its status."""

    status, title = 499, "Abandoned"


class IndexingError(FramescoutError):
    """Raised by the client when a video that it waits for cannot be indexed."""

    title = "Indexing failed"


class TrainingError(FramescoutError):
    """Raised by the client when a training that it waits for fails or is cancelled."""

    title = "Training failed"


def error_from_problem(problem_type: str, detail: str) -> FramescoutError:
    """The exception that a problem document was made from."""
    kinds = [FramescoutError]
    for kind in kinds:
        if kind.problem_type() == problem_type:
            return kind(detail)
        kinds += kind.__subclasses__()
    return FramescoutError(detail)
