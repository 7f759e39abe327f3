"""`framescout eval`: scores a running server on labelled questions."""
