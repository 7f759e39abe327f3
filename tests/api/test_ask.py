"""/ask's plumbing. tests/e2e/test_answers.py has real models answer."""

import jsonschema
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


def test_every_call_has_an_example_that_fits_its_schema(single):
    document = single.http.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            success = next(reply for status, reply in operation["responses"].items() if status[0] == "2")
            bodies = [body for body in (operation.get("requestBody", {}), success) if "content" in body]
            for part in [
                *operation.get("parameters", []),
                *(next(iter(b["content"].values())) for b in bodies),
            ]:
                assert "example" in part, f"{method} {path}"
                jsonschema.validate(part["example"], part["schema"] | {"components": document["components"]})
