"""How a job ends: done, failed, or called off."""

from collections.abc import Callable
from contextlib import suppress


class CalledOffError(Exception):
    """What the job was for has been deleted, changed or cancelled, or the server is stopping."""


def attempt(work: Callable[[], None], fail: Callable[[Exception], None]) -> None:
    """Either may be called off, which is no failure."""
    with suppress(CalledOffError):
        try:
            work()
        except CalledOffError:
            raise
        except Exception as error:
            fail(error)
