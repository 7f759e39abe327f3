import json

import pytest

from framescout.captions import read_captions
from framescout.errors import InvalidRequestError

EXPECTED = {"007": ["a café, at night", 'he says "go"'], "b.mp4": ["a dog"]}
PAIRS = [(video_id, sentence) for video_id, sentences in EXPECTED.items() for sentence in sentences]
CSV = 'video_id,query\n007,"a café, at night"\n007,"he says ""go"""\nb.mp4,a dog\n'
FORMS = {
    "lists": json.dumps(EXPECTED),
    "a lone string": json.dumps(EXPECTED | {"b.mp4": "a dog", "silent": []}),
    "a repeated key": '{"007": "a café, at night", "007": ["he says \\"go\\""], "b.mp4": "a dog"}',
    "lines": "\n".join(json.dumps({"video_id": i, "caption": s}) for i, s in PAIRS),
    "a chat's reply": f"```json\n{json.dumps(EXPECTED)}\n```",
    "padding": json.dumps(EXPECTED | {"b.mp4": ["a\tdog\0", "\0"]}),
    "pairs": json.dumps(PAIRS),
    "MSR-VTT": json.dumps(
        {
            "info": {"year": 2016},
            "videos": [{"video_id": "007", "id": 7}],
            "sentences": [{"caption": s, "video_id": i, "sen_id": 1} for i, s in PAIRS],
        }
    ),
    "ActivityNet": json.dumps({i: {"duration": 9, "sentences": s} for i, s in EXPECTED.items()}),
    "DiDeMo": json.dumps([{"description": s, "video": i, "times": [[0, 1]]} for i, s in PAIRS]),
    "VATEX": json.dumps([{"videoID": i, "enCap": s, "chCap": ["狗"]} for i, s in EXPECTED.items()]),
    "CSV": CSV,
    "TSV": "key\tSentence\tVideo ID\n" + "".join(f"ret\t{s}\t{i}\n" for i, s in PAIRS),
    "a sheet": 'My videos;;\n\nFile;Caption 1;Caption 2\n007;a café, at night;he says "go"\n;;\nb.mp4;a dog;',
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_captions(form):
    assert read_captions(FORMS[form].encode(), "captions") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(encoding):
    assert read_captions(CSV.replace("\n", "\r\n").encode(encoding), "captions") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sentence"),
        ('{"a": ["one"', "not valid JSON.*line 1"),
        ('{"a": [3]}', "'a' has 3 for a sentence"),
        ('["one", "two", "three"]', "'one' has no video id"),
        ('{"video_id": "a", "words": "one"}', "no `sentence` or `caption`"),
        ("a,a dog\nb,a cat", "no line names a column"),
        ("id,caption\na,a dog\nb,a cat, asleep", "line 3 .*quotation marks"),
        ('id,caption\na,"a dog\nb,a cat', "not a row"),
        ("id,caption\n,a dog", "'a dog' has no video id"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_says_why(text, cause):
    with pytest.raises(InvalidRequestError, match=f"Cannot read the captions 'mine': .*{cause}"):
        read_captions(text.encode(), "mine")
