"""The catalog: the truth about every video, its subtitles and its vectors."""
