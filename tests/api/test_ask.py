"""/ask's plumbing. tests/e2e/test_answers.py has real models answer."""

import pytest

from framescout.errors import InvalidRequestError, NotFoundError


def test_a_search_that_finds_nothing_is_said(stack):
    with pytest.raises(NotFoundError, match="loosen the `filter`"):
        stack.client.ask("Who is there?", filter={"year": {"lt": 1900}})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"video": "spaceflight", "filter": {"year": 2020}},
            "`filter` is for a question to the whole library",
        ),
        ({"start_s": 3}, "`start_s` is for a question about one video"),
        ({"video": ""}, "Send either a `video_id`"),
        ({"choices": ["x"] * 27}, "choices"),
    ],
)
def test_options_that_do_not_fit_are_refused(single, options, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        single.client.ask("Who is there?", **options)
