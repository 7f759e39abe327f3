from framescout.cache import Cache


def test_the_cache_keeps_what_was_used_last_within_its_size():
    cache = Cache(max_bytes=10)
    for key in "abac":
        cache.get(("kind", key), lambda: "old", 5)
    assert [cache.get(("kind", key), lambda: "new", 11) for key in "abc"] == ["old", "new", "old"]
    cache.forget("a")
    assert [cache.get(("kind", key), lambda: "new", 11) for key in "ac"] == ["new", "old"]
