"""The servers of tests/api, so that every test here shares one."""

from tests.api.conftest import one_process, samples, single

__all__ = ["one_process", "samples", "single"]
