import pytest

from framescout_cli import terminal


@pytest.mark.parametrize("length", [10, 66, 70, 200])
def test_a_long_path_breaks_neither_itself_nor_the_time(capsys, monkeypatch, length):
    monkeypatch.setattr(terminal.out, "_width", 80)
    terminal.print_table(("video", "time", "words"), [("p" * length, "0:03.2", "said " * 30)])
    shown = capsys.readouterr().out
    assert shown.splitlines()[1].split()[:2] == ["p" * length, "0:03.2"]
    assert shown.count("said") == 30
