import json

import pyarrow
import pytest
from pyarrow import parquet

from framescout.errors import InvalidRequestError
from framescout_cli.evaluation.qa import read_answered

ASKED = {"question_id": "001-1", "question": "Which?", "options": ["A. Red.", "B. Blue."], "answer": "B"}
VIDEO = {"video_id": "001", "videoID": "xYz", "duration": "short"}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("name", ["test.parquet", "test.json", "test.tsv"])
def test_video_mme_in_each_of_its_forms(tmp_path, name):
    touch(tmp_path, "data/xYz.mp4", "subtitle/xYz.srt")
    parquet.write_table(pyarrow.Table.from_pylist([VIDEO | ASKED]), tmp_path / "test.parquet")
    (tmp_path / "test.json").write_text(json.dumps([VIDEO | {"questions": [ASKED]}]))
    lines = (VIDEO | ASKED).keys(), map(str, (VIDEO | ASKED).values())
    (tmp_path / "test.tsv").write_text("\n".join(map("\t".join, lines)), "utf-16")
    (question,), missing = read_answered(tmp_path / name, tmp_path)
    assert (question.choices, question.answer, question.kind, missing) == (
        ["Red.", "Blue."],
        "Blue.",
        "short",
        0,
    )
    assert question.recording.subtitles == tmp_path / "subtitle/xYz.srt"


def test_all_of_longvideobench_is_read(tmp_path, data_dir):
    rows = json.loads((file := data_dir / "longvideobench/questions.json").read_text())
    present = [row for row in rows if row["video_path"] != rows[0]["video_path"]]
    touch(tmp_path, *(f"videos/{row['video_path']}" for row in present))
    touch(tmp_path, *(f"subtitles/{row['subtitle_path']}" for row in present))
    questions, missing = read_answered(file, tmp_path)
    assert missing == len(rows) - len(present) > 0
    assert [(q.answer, q.recording.subtitles.name, -q.recording.subtitle_offset_s) for q in questions] == [
        (
            row["candidates"][row["correct_choice"]],
            row["subtitle_path"],
            row["starting_timestamp_for_subtitles"],
        )
        for row in present
    ]


def test_a_spreadsheet_with_a_column_for_each_choice(tmp_path):
    touch(tmp_path, "v.mp4")
    (file := tmp_path / "q.csv").write_text(
        "Video;Question;A;B;C;Answer\nv;How many?;2;1;;1\nv;Who?;;;;Ann\nv;Who?;Bo;Al;;al."
    )
    questions, _ = read_answered(file, tmp_path)
    assert [(q.choices, q.answer) for q in questions] == [
        (["2", "1"], "1"),
        ([], "Ann"),
        (["Bo", "Al"], "Al"),
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"choices": ["red", "blue"], "answer": 1}, "question 1: .*`correct_choice` counted from 0"),
        ({"choices": "red, blue", "answer": "red"}, "question 1, `choices`: give a list"),
        ({}, "question 1: it has no `answer`"),
        ({"video": "other", "answer": "red"}, "None of the videos"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, record, cause):
    touch(tmp_path, "v.mp4")
    (file := tmp_path / "q.json").write_text(json.dumps({"video": "v", "question": "Which?"} | record))
    with pytest.raises(InvalidRequestError, match=cause):
        read_answered(file, tmp_path)
