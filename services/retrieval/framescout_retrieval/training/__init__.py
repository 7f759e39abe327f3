"""`framescout train`: queries are generated, then the indexer and the reranker learn from the text."""
