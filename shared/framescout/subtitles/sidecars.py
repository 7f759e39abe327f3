"""Picks the subtitle file that lies beside a video, by names alone."""

import unicodedata
from collections.abc import Iterable

from framescout.file_names import VIDEO_SUFFIXES
from framescout.subtitles.languages import language_code, same_language

# Best first. Not json or xml: beside a video, those are mostly a camera's or a downloader's metadata.
_SUBTITLE_EXTENSIONS = ("srt", "vtt", "ass", "ssa", "ttml", "dfxp", "sbv")
_PARTIAL_FLAGS = {"forced", "foreign", "signs"}
_FLAGS = _PARTIAL_FLAGS | {"auto", "captions", "cc", "default", "full", "sdh", "subs", "subtitles", "und"}


def find_sidecar(video_name: str, sibling_names: Iterable[str], language: str | None = None) -> str | None:
    """The sibling that holds the video's subtitles: for a.mp4, a.srt, a.de.vtt, a.mp4.eng.forced.SRT...

    A file in `language` wins. Then full tracks come before forced ones, untagged before tagged, and the
    rest in an order that does not depend on that of `sibling_names`.
    """
    stem = _folded(_stem(video_name))
    related = [name for name in sibling_names if _folded(name).startswith(stem + ".")]
    videos = [name for name in related if f".{_extension(name)}" in VIDEO_SUFFIXES]
    ranked = []
    for name in related:
        if _extension(name) not in _SUBTITLE_EXTENSIONS:
            continue
        base = _shared_base(video_name, name)
        if not base or any(_claim(video, name) > _claim(video_name, name) for video in videos):
            continue
        tags = _folded(name).removeprefix(base).split(".")[1:-1]
        if all(_describes_track(tag) for tag in tags):
            ranked.append((_rank(tags, language), _SUBTITLE_EXTENSIONS.index(_extension(name)), name))
    return min(ranked)[-1] if ranked else None


def _folded(name: str) -> str:
    # macOS and Windows shares change the case of names and the composition of their accents.
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _shared_base(video_name: str, subtitle_name: str) -> str:
    """The video's folded name, with or without its extension, that the subtitles' name opens with, or ""."""
    bases = (_folded(video_name), _folded(_stem(video_name)))
    return next((base for base in bases if _folded(subtitle_name).startswith(base + ".")), "")


def _claim(video_name: str, subtitle_name: str) -> tuple[int, bool]:
    """How well a video's name fits: a.de.srt belongs to a.de.mp4 rather than a.mp4, and A.srt to A.mp4."""
    return len(_shared_base(video_name, subtitle_name)), subtitle_name.startswith(_stem(video_name))


def _describes_track(tag: str) -> bool:
    # "mkv" is a language too, but a.mkv.srt was made for another file.
    return tag in _FLAGS or (f".{tag}" not in VIDEO_SUFFIXES and language_code(tag) is not None)


def _rank(tags: list[str], language: str | None) -> tuple[int, ...]:
    """Lower is better."""
    # After a language, "hi" means hard of hearing, not Hindi.
    spoken = next((tag for tag in tags if tag not in _FLAGS), "")
    asked = _folded(language or "")
    return (
        not same_language(spoken, asked),
        not _PARTIAL_FLAGS.isdisjoint(tags),
        bool(spoken),
        spoken.replace("_", "-") != asked.replace("_", "-"),
        "default" not in tags,
        len(tags),
    )
