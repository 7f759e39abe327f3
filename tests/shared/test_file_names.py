import pytest

from framescout.file_names import shown_name


@pytest.mark.parametrize("sent", ["a.mp4", "/tmp/a.mp4", "clips/a.mp4", "C:\\clips\\a.mp4"])
def test_only_the_last_part_of_a_name_is_shown(sent):
    assert shown_name(sent) == "a.mp4"
