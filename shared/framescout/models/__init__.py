"""Neural models: their definitions, and the runtimes that execute them. Importing this loads no torch."""

import os

# ONNX Runtime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# Torch's threads would otherwise spin while they wait for one that a decoder has pushed off its core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
