"""What the gateway serves beside the calls: the files of the page, and the OpenAPI document."""

import re

import schemathesis

from framescout.file_names import VIDEO_SUFFIXES
from framescout.subtitles import sidecars


def test_the_page_is_served_under_a_policy_that_names_no_other_site(single):
    index = single.http.get("/")
    files = [single.http.get(path) for path in re.findall(r'"(/page/[^"]+)"', index.text)]
    assert files
    for reply in [index, *files]:
        assert reply.status_code == 200
        directives = dict(part.split(" ", 1) for part in reply.headers["content-security-policy"].split("; "))
        assert directives["default-src"] == "'none'"
        assert set(" ".join(directives.values()).split()) <= {"'none'", "'self'", "blob:", "'script'"}
    assert single.http.get("/", headers={"If-None-Match": index.headers["etag"]}).status_code == 304


def test_only_the_pages_own_files_are_served(single):
    for path in ("/page/missing.js", "/page/__init__.py", "/page/%2e%2e/__init__.py"):
        reply = single.http.get(path)
        assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")


def test_the_page_knows_the_file_types_that_the_server_knows(single):
    script = single.http.get("/page/adding/pairing.js").text
    patterns = dict(re.findall(r"const (\w+) = /(.*)/i;", script))
    assert all(re.search(patterns["VIDEOS"], suffix) for suffix in VIDEO_SUFFIXES)
    assert all(re.search(patterns["SUBTITLES"], f".{name}") for name in sidecars._SUBTITLE_EXTENSIONS)
    assert all(re.search(patterns["PARTIAL"], f".{flag}.") for flag in sidecars._PARTIAL_FLAGS)


def test_the_merged_document_is_valid_and_whole(single):
    reply = single.http.get("/openapi.json")
    document = reply.json()
    schemathesis.openapi.from_dict(document).validate()
    components = document["components"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', reply.text)) <= components["schemas"].keys()
    assert components["securitySchemes"]["key"] == {"type": "http", "scheme": "bearer"}
    assert {"key": []} in document["security"]
    assert not [path for path in document["paths"] if path == "/" or path.startswith("/page")]
    for path in ("/search", "/keyframes", "/ask"):
        assert document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["example"]
