"""The default preset: each signal is a belief about where the answer lies, weighed by its evidence."""
