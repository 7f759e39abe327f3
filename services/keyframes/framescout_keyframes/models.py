"""The models that questions use. Each loads when a question first needs it."""

from framescout.resources import Resources
from framescout_keyframes.detection import Detector, OwlVitDetector, YoloWorldDetector


class Models:
    def __init__(self, resources: Resources) -> None:
        settings = resources.settings
        self.visual, self.sentences = resources.visual, resources.sentences
        self.paper_sentences = resources.sentences_named(settings.paper_subtitle_model)
        self.detector: Detector = OwlVitDetector(settings.detector_model)
        if settings.yolo_weights:
            self.detector = YoloWorldDetector(settings.yolo_weights, settings.yolo_text_model)
        self.vlm = resources.vlm
