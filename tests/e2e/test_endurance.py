"""The short forms of `make soak`. Each raises if one of its audits fails."""

from benchmarks import kills, soak


def test_a_kill_during_each_kind_of_work_loses_nothing(capsys):
    kills.main(dict.fromkeys(kills.KILLS, 1))
    assert capsys.readouterr().out.count("the audit passed") == len(kills.KILLS)


def test_a_short_soak_meets_no_error_and_no_stale_result(capsys):
    soak.main(seconds=15)
    assert "'search'" in capsys.readouterr().out
