"""From a stored video to its frame vectors and moments."""
