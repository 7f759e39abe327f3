from hypothesis import given
from hypothesis import strategies as st

from framescout.cache import Cache
from framescout.shared_cache import LocalCache

owners, names = st.sampled_from("ABC"), st.sampled_from("xyz")


@given(st.lists(st.tuples(owners, names, st.integers(1, 12)) | owners, max_size=60))
def test_the_cache_is_a_bounded_list_of_what_was_used_last(steps):
    cache, held = Cache(max_bytes=10), {}  # `held` is the model, oldest first
    for number, step in enumerate(steps):
        if isinstance(step, str):
            cache.forget(step)
            held = {key: entry for key, entry in held.items() if step not in key}
            continue
        *key, size = "kind", *step
        value, size = held.pop(tuple(key), (number, size))
        assert cache.get(tuple(key), lambda made=number: made, size) == value
        if size <= 10:
            held[tuple(key)] = value, size
        while sum(size for _, size in held.values()) > 10:
            del held[next(iter(held))]


@given(st.lists(st.tuples(owners, names, st.binary(max_size=4)) | owners, max_size=40))
def test_the_shared_cache_gives_the_last_value_and_forgets_by_owner(steps):
    cache, held = LocalCache(), {}
    for step in steps:
        if isinstance(step, str):
            cache.forget(step)
            held.pop(step, None)
        else:
            owner, name, value = step
            cache.put(name, value, owner)
            held.setdefault(owner, {})[name] = value
        assert all(
            cache.get(name, owner) == held.get(owner, {}).get(name) for owner in "ABC" for name in "xyz"
        )
