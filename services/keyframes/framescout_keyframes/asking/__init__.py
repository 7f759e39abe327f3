"""/ask, the VSI paper's downstream task: a model answers from the keyframes."""
