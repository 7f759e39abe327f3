import json

import pytest

from framescout_keyframes.auto import wording


def quoted(question):
    return [question[start:end] for start, end in wording.marked_quotes(question)]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When he says 'I don't know', what's on the man's head?", ["I don't know"]),
        ("Was sieht man, wenn sie „guten Morgen“ sagt?", ["guten Morgen"]),
        ("Quand il dit « au revoir »", [" au revoir "]),
        ("彼が「危ない」と言う場面", ["危ない"]),
        ('Between "one" and “two”', ["one", "two"]),
        ("What are the boys' and the girls' teams called?", []),
    ],
)
def test_quotation_marks(question, expected):
    assert quoted(question) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What does he pick up after saying 'let us begin'?", "after"),
        ("Before the subtitle reads 'let us begin', what is shown?", "before"),
        ("After the storm, what is on screen when she says 'let us begin'?", "at"),
        ("What does he do after lunch when he says 'let us begin'?", "at"),
        ("When she says 'before we begin', what is in her hand?", "at"),
        ("She says 'let us begin'. What happens next?", "after"),
        ("What is next to her when she says 'let us begin'?", "at"),
        ("What happens after the scene where he says 'let us begin'?", "after"),
        ("What is shown after the man dressed as a clown says 'let us begin'?", "after"),
        ("What is shown after Dr. Smith, who is tall, says 'let us begin'?", "after"),
        ("He says 'let us begin'. What happened before that?", "before"),
        ("Who says 'let us begin' after the explosion?", "at"),
        ("Was sieht man, als der Mann vor dem Haus „los“ sagt?", "at"),
        ("在他说“走吧”后发生了什么？", "after"),
        ("Was passiert, nachdem er „los geht es“ sagt?", "after"),
        ("「行こう」と言った後に何が起きる？", "after"),
        ("「行こう」と言う前に何が映る？", "before"),
    ],
)
def test_before_and_after(question, expected):
    assert wording.direction(question, wording.marked_quotes(question)[0]) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("a dog runs on a beach", ["a dog runs on a beach"]),
        ("Find the moment where a dog jumps", ["a dog jumps"]),
        ("When does he say 'yes' or 'no'?", []),
        (
            "When a man in a grey hoodie lifts a box and the subtitle 'hi' appears",
            ["a man in a grey hoodie lifts a box"],
        ),
        ("According to the video, what colour is the cat?", ["what colour is the cat"]),
        ("Dr. Smith at the U.S. Capitol", ["Dr. Smith at the U.S. Capitol"]),
        ("die Katze und dann die Rakete", ["die Katze und dann die Rakete", "die Katze", "die Rakete"]),
        ("What colour is the car?", ["What colour is the car"]),
        (
            "A chef slices a fish. When the caption reads 'nice and thin', which knife is it?",
            ["A chef slices a fish", "which knife is it"],
        ),
        ("What is visible as he says 'nice and thin'?", []),
        (
            "A woman in a long red coat and a white scarf waits",
            ["A woman in a long red coat and a white scarf waits"],
        ),
        (
            "a cat sleeps and then a door opens",
            ["a cat sleeps and then a door opens", "a cat sleeps", "a door opens"],
        ),
    ],
)
def test_scenes_leave_out_speech_and_filler(question, expected):
    assert wording.scenes(wording.without_speech(question, wording.marked_quotes(question))) == expected


def test_no_sentence_of_a_long_question_is_dropped():
    sentences = [f"Number {n} is painted on a wall" for n in range(20)]
    _, *parts = wording.scenes(". ".join(sentences))
    assert len(parts) <= wording.MAX_SCENES
    assert ". ".join(parts) == ". ".join(sentences)


@pytest.mark.parametrize(
    ("question", "summary", "nothing"),
    [
        ("Summarize this video.", True, True),
        ("What is this video about?", True, True),
        ("What's going on in this video?", False, True),
        ("What is it about the cat that is odd?", False, False),
        ("Summarise the part on taxes", True, False),
        ("What is the woman in this video worried about?", False, False),
    ],
)
def test_questions_about_the_whole(question, summary, nothing):
    assert (wording.mentions_summary(question), wording.names_nothing(question)) == (summary, nothing)


def test_the_wording_of_longvideobench(data_dir):
    rows = json.loads((data_dir / "longvideobench/questions.json").read_text(encoding="utf-8"))

    def directions(categories):
        questions = [row["question"] for row in rows if row["question_category"] in categories]
        spoken = [
            (q, [s for s in wording.marked_quotes(q) if wording.is_reported_speech(q, s)]) for q in questions
        ]
        return [wording.direction(question, spans[0]) if spans else None for question, spans in spoken]

    during, around = directions({"T2A", "T2E", "T2O"}), directions({"T3E", "T3O"})
    assert during.count("at") > 0.85 * len(during)
    assert around.count("before") + around.count("after") > 0.85 * len(around)
