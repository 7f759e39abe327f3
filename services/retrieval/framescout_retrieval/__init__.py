"""Owns the library: adding videos, indexing them, and searching them."""
