"""TTML and its forerunner DFXP. Namespaces differ between versions, so names are matched without them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.cues import Cue
from framescout.subtitles.timestamps import checked_seconds, clock_seconds

_COUNT_AND_UNIT = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s|f|t)")
_CLOCK_AND_FRAMES = re.compile(r"(\d+:\d+:\d+)[:;](\d+)(?:\.\d+)?")
_RATE = re.compile(r"[1-9]\d{0,11}(?:\.\d+)?")
_RUBY_ANNOTATIONS = ("text", "textContainer", "delimiter")
# Against the standard, Apple counts every time from the start of the song, not from the enclosing element.
_APPLE_LYRICS = "http://music.apple.com/lyric-ttml-internal"
_BLOCKS = ("body", "div", "p")


@dataclass(frozen=True)
class _Interval:
    """None stands for a time that neither the element nor any around it gives."""

    begin_s: float | None = None
    end_s: float | None = None


def parse_ttml(text: str) -> list[Cue]:
    root = _parse_xml(text)
    if root.tag != "tt":
        raise UnreadableSubtitlesError(
            f"it is XML, but not TTML: its root is {root.tag!r:.60}, not 'tt'. Convert it to SRT or WebVTT."
        )
    return list(_Document(root, nests_times=_APPLE_LYRICS not in text).cues(root, _Interval()))


def _parse_xml(text: str) -> Element:
    # Entities can swell a small file to gigabytes, and subtitles have no use for them.
    if "<!ENTITY" in text:
        raise UnreadableSubtitlesError("it declares XML entities. Remove its DOCTYPE.")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise UnreadableSubtitlesError(
            f"its XML is broken ({error}). Correct it, or export the file again."
        ) from error
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.items()}
    return root


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _rate(value: str) -> float:
    if not _RATE.fullmatch(value.strip()):
        raise UnreadableSubtitlesError(
            f"it has {value!r:.60} in a frame or tick rate. Give a positive number."
        )
    return float(value)


class _Clock:
    """Reads time expressions at the rates that the document declares."""

    def __init__(self, root: Element) -> None:
        numerator, _, denominator = root.get("frameRateMultiplier", "1 1").strip().partition(" ")
        multiplier = _rate(numerator) / _rate(denominator)
        frame_s = 1 / (_rate(root.get("frameRate", "30")) * multiplier)
        default_tick_s = frame_s if "frameRate" in root.attrib else 1.0
        tick_s = 1 / _rate(root.attrib["tickRate"]) if "tickRate" in root.attrib else default_tick_s
        self._unit_s = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001, "f": frame_s, "t": tick_s}
        # A timecode that drops no frames runs slow at NTSC rates, by 3.6 s an hour.
        counts_frames = root.get("timeBase") == "smpte" and root.get("dropMode", "nonDrop") == "nonDrop"
        self._timecode_second_s = 1 / multiplier if counts_frames else 1.0

    def seconds(self, element: Element, attribute: str) -> float | None:
        expression = element.get(attribute, "").strip()
        where = f"the {attribute} of a <{element.tag}>"
        if match := _COUNT_AND_UNIT.fullmatch(expression):
            return checked_seconds(float(match[1]) * self._unit_s[match[2]], where)
        if match := _CLOCK_AND_FRAMES.fullmatch(expression):
            whole_s = clock_seconds(match[1], where) * self._timecode_second_s
            return checked_seconds(whole_s + float(match[2]) * self._unit_s["f"], where)
        return clock_seconds(expression, where) if expression else None


class _Document:
    def __init__(self, root: Element, *, nests_times: bool) -> None:
        self._clock = _Clock(root)
        self._nests_times = nests_times
        self._ruby_styles = {
            style.get("id") for style in root.iter("style") if style.get("ruby") in _RUBY_ANNOTATIONS
        }

    def cues(self, element: Element, interval: _Interval) -> Iterator[Cue]:
        for child, shown in self._timed_children(element, interval, _BLOCKS):
            if child.tag != "p":
                yield from self.cues(child, shown)
            elif words := self._words(child).strip():
                yield self._cue(child, shown, words)

    def _cue(self, paragraph: Element, shown: _Interval, words: str) -> Cue:
        begin_s, end_s = shown.begin_s, shown.end_s
        spans = [interval for _, interval in self._timed_children(paragraph, shown, ("span",))]
        if "begin" not in paragraph.attrib:
            begin_s = min((span.begin_s for span in spans if span.begin_s is not None), default=begin_s)
        if not {"end", "dur"} & paragraph.attrib.keys():
            end_s = max((span.end_s for span in spans if span.end_s is not None), default=end_s)
        if begin_s is None and end_s is None:
            raise UnreadableSubtitlesError(f"the paragraph {words!r:.60} has no times. Give it a begin.")
        return Cue(begin_s or 0.0, end_s or begin_s or 0.0, words)

    def _timed_children(
        self, parent: Element, around: _Interval, tags: tuple[str, ...]
    ) -> Iterator[tuple[Element, _Interval]]:
        origin_s = (around.begin_s or 0.0) if self._nests_times else 0.0
        inherited_begin_s = around.begin_s
        for child in parent:
            if child.tag not in tags:
                continue
            begin, end, duration = (self._clock.seconds(child, name) for name in ("begin", "end", "dur"))
            begin_s = inherited_begin_s if begin is None else origin_s + begin
            end_s = around.end_s
            if end is not None:
                end_s = origin_s + end
            elif duration is not None:
                end_s = (begin_s or 0.0) + duration
            yield child, _Interval(begin_s, end_s)
            if parent.get("timeContainer") == "seq" and end_s is not None:
                origin_s = inherited_begin_s = end_s

    def _words(self, element: Element) -> str:
        # Line breaks in the XML are layout; only <br/> breaks a line.
        parts = [(element.text or "").replace("\n", " ")]
        for child in element:
            if child.tag == "br":
                parts.append("\n")
            elif child.tag != "metadata" and not self._is_ruby_annotation(child):
                parts.append(self._words(child))
            parts.append((child.tail or "").replace("\n", " "))
        return "".join(parts)

    def _is_ruby_annotation(self, span: Element) -> bool:
        styles = span.get("style", "").split()
        return span.get("ruby") in _RUBY_ANNOTATIONS or not self._ruby_styles.isdisjoint(styles)
