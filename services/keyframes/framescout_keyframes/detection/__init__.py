"""Open-vocabulary object detection, in single frames and in grids of them."""

from framescout_keyframes.detection.detector import Detections, Detector
from framescout_keyframes.detection.grid import cell_side, detect_in_frames
from framescout_keyframes.detection.owl_vit import OwlVitDetector
from framescout_keyframes.detection.yolo_world import YoloWorldDetector

__all__ = ["Detections", "Detector", "OwlVitDetector", "YoloWorldDetector", "cell_side", "detect_in_frames"]
