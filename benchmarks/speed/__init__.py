"""The speed targets, each as a ratio to stock transformers in the same run. See docs/performance.md."""
