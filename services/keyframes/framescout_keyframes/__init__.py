"""Picks the K frames of one video that answer a question."""
