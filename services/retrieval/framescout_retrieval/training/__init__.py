"""`framescout train`: queries are generated, then the indexer and the reranker learn from the text."""

FOLDER = "trained"


def indexer_key(training_id: str) -> str:
    return f"{FOLDER}/{training_id}/indexer.safetensors"


def checkpoint_key(training_id: str) -> str:
    return f"{FOLDER}/{training_id}/checkpoint.safetensors"
