import numpy as np
import pytest
from PIL import Image
from skimage import data

from framescout.errors import UnavailableError
from framescout.models.vlm import LocalVlm
from framescout.settings import Settings
from framescout_keyframes.grounding import Grounding, name_objects

QUESTION = "What color is the ball that the dog's owner throws?"
FRAMES = np.stack([np.full((6, 8, 3), shade, np.uint8) for shade in (10, 20, 30, 40)])


class ScriptedVlm:
    def __init__(self, outcome):
        self.outcome = outcome

    def reply(self, prompt, images, *, max_tokens):
        self.prompt, self.images = prompt, images
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome


def test_the_local_model_names_what_the_question_asks_about():
    pictures = [data.astronaut(), data.chelsea(), data.coffee(), data.rocket()]
    frames = np.stack([Image.fromarray(picture).resize((256, 256)) for picture in pictures])
    grounding = name_objects(
        LocalVlm(Settings().vlm_model), "When does the waiter put a spoon beside the cup?", frames
    )
    assert grounding.problem is None
    assert {"spoon", "cup"} <= set(grounding.targets)


def test_the_model_gets_the_question_and_the_frames_as_one_picture():
    vlm = ScriptedVlm("ball")
    name_objects(vlm, "Where is the {ball}?", FRAMES)
    assert "Where is the {ball}?" in vlm.prompt
    assert [image.shape for image in vlm.images] == [(12, 16, 3)]


@pytest.mark.parametrize(
    "reply",
    [
        "ball, dog, grass, leash.",
        "Color, ball, dog, ball, the grass and a leash",
        "1. Ball\n2. Dog\n3) Grass\n4. Leash",
        "The nouns in the sentence are: ball, dog.\nObjects usually found near them: grass, leash",
        "ball, dog\nCues: grass, leash",
        "Targets: ball, dog\nCues: grass, leash, dog",
        "Sure! Here you go.\n\n**Target objects:**\n- ball\n- dog\n\n**Cue objects**:\n* grass\n* leash",
        '```json\n{"targets": ["ball", "dog"], "cues": ["grass", "leash"]}\n```',
        '{"cue_objects": [{"name": "grass"}, {"name": "leash"}], "target_objects": "ball, dog"}',
        "{'targets': ['ball', 'dog'], 'cues': ['grass', 'leash'",
    ],
)
def test_replies_are_read_in_any_form(reply):
    assert name_objects(ScriptedVlm(reply), QUESTION, FRAMES) == Grounding(
        ["ball", "dog"], ["grass", "leash"]
    )


def test_a_heading_can_name_a_target_that_the_question_does_not():
    assert name_objects(ScriptedVlm("Targets: 3D printer"), QUESTION, FRAMES) == Grounding(["3d printer"], [])


def test_count_and_length_are_capped():
    reply = f"Targets: {'x' * 200}, one very big old round red ball, ant, bee, cat, dog, eel, fox"
    assert name_objects(ScriptedVlm(reply), QUESTION, FRAMES).targets == ["ant", "bee", "cat", "dog"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Red.",
        "I'm sorry, I can't help with that.",
        '{"targets": [], "cues": null}',
        "Targets: object",
        "?!",
    ],
)
def test_an_unusable_reply_falls_back_on_the_question(reply):
    grounding = name_objects(ScriptedVlm(reply), "Where is the ball of the dog?", FRAMES)
    assert (grounding.targets, grounding.cues) == (["ball", "dog"], [])
    assert repr(reply) in grounding.problem


@pytest.mark.parametrize(
    ("question", "targets"),
    [
        ("What color is the umbrella of the old woman on the beach?", ["umbrella", "old woman", "beach"]),
        ("When the subtitle says 'it's a trap', what is on the man's head?", ["man's head"]),
        ("red cars in snow", ["red cars", "snow"]),
        ("赤い車", ["赤い車"]),
        ("What is this video about?", ["what is this video about"]),
        ("?", []),
    ],
)
def test_an_outage_falls_back_on_the_question(question, targets):
    grounding = name_objects(ScriptedVlm(UnavailableError("The endpoint is away.")), question, FRAMES)
    assert grounding.targets == targets
    assert grounding.problem.startswith("The endpoint is away.")
