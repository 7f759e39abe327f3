"""The method of "T2VIndexer: A Generative Video Indexer for Efficient Text-Video Retrieval"."""
