"""Importing ultralytics without letting it call home or change the rest of the process."""

import importlib
import os
import warnings
from types import ModuleType

import numpy as np
from PIL import Image

from framescout.errors import UnavailableError
from framescout.lazy import Lazy

# Read once, on import. Offline also turns off its analytics and crash reports.
_SWITCHES = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
_OVERWRITTEN = ["NUMEXPR_MAX_THREADS", "TF_CPP_MIN_LOG_LEVEL", "TORCH_CPP_LOG_LEVEL", "KINETO_LOG_LEVEL"]


def _import_models() -> ModuleType:
    import torch

    open_image, save = Image.open, torch.save
    # Finding no thread count, it sets 1, which would bind every library that loads during the import.
    switches = {**_SWITCHES, "OMP_NUM_THREADS": str(torch.get_num_threads())}
    before = {name: os.environ.get(name) for name in [*switches, *_OVERWRITTEN]}
    os.environ.update(switches)
    try:
        with np.printoptions(), warnings.catch_warnings():
            return importlib.import_module("ultralytics.nn.tasks")
    except ImportError as error:
        raise UnavailableError(
            f"YOLO-World needs ultralytics, which could not be imported: {error}. Install framescout[yolo] "
            "(on a server, OpenCV also needs libGL and GLib), or use the OWL-ViT detector."
        ) from error
    finally:
        Image.open, torch.save = open_image, save
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


ultralytics_models = Lazy(_import_models)
