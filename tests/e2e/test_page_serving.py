"""What the gateway serves beside the calls: the files of the page, and the OpenAPI document."""

import re

import schemathesis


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
