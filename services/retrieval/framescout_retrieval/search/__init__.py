"""From a sentence to ranked videos: candidates first, then a reranker."""
