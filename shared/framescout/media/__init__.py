"""Reading videos: their timeline, frames, sound and embedded subtitles, in processes that can be killed."""
