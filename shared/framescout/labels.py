"""Times and frames in words, for people and for models."""


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def frame_label(time_s: float, subtitle: str | None) -> str:
    return f"at {clock(time_s)}" + (f', subtitles: "{subtitle}"' if subtitle else "")
