import os

# Tests import ultralytics themselves, and it must not call home or install packages then either.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
