"""All that can be known about a question before looking at a frame, cheapest evidence first."""

from dataclasses import dataclass, field

from framescout.arrays import Vectors
from framescout.schemas.keyframes import KeyframeRequest, MatchedCue, Signal
from framescout_keyframes.auto import wording
from framescout_keyframes.auto.meaning import Meaning, match_meaning
from framescout_keyframes.auto.quotes import Quote, find_quotes
from framescout_keyframes.models import Models
from framescout_keyframes.subtitles import Subtitles

SURE_MEANING = 2.5


@dataclass(frozen=True)
class Reading:
    quotes: list[Quote] = field(default_factory=list)
    meaning: Meaning | None = None
    meaning_direction: wording.Direction = "at"
    scenes: dict[str, Vectors] = field(default_factory=dict)
    """What to look for: the whole description first, then its parts."""
    scene_direction: wording.Direction = "at"
    wants_several: bool = False
    """Whether it asks for something besides a quotation that was found."""
    wants_summary: bool = False
    matched_cue: MatchedCue | None = None

    @property
    def is_settled(self) -> bool:
        """Whether the subtitles alone say where the answer is."""
        sure_meaning = self.meaning is not None and self.meaning.evidence >= SURE_MEANING
        return (sure_meaning or any(quote.is_sure for quote in self.quotes)) and not self.wants_several


def read_question(models: Models, subtitles: Subtitles | None, options: KeyframeRequest) -> Reading:
    question, signals = options.query, _signals(options, subtitles)
    # Quotations are found even when they are not to count, to keep them out of the picture's query.
    found = find_quotes(question, subtitles.words) if subtitles else []
    reported = [
        span for span in wording.marked_quotes(question) if wording.is_reported_speech(question, span)
    ]
    spoken = sorted({*reported, *(quote.span for quote in found if quote.is_sure)})
    if not spoken and not options.targets and wording.names_nothing(question):
        return Reading(wants_summary=True)

    quotes = found if "quote" in signals else []
    sure = [quote.span for quote in quotes if quote.is_sure]
    # A quotation that was not found may be a paraphrase or a translation.
    unfound = [span for span in reported if not any(span[0] < end and start < span[1] for start, end in sure)]
    meaning = None
    if subtitles and "meaning" in signals and (unfound or not sure):
        said = " ".join(question[start:end] for start, end in unfound)
        meaning = match_meaning(subtitles, models.sentences, said or question)

    texts = wording.scenes(wording.without_speech(question, spoken))
    if not subtitles:
        texts += [question[start:end] for start, end in reported]  # they may be burnt into the picture
    texts = [*(texts if "picture" in signals else []), *(f"a photo of {name}" for name in options.targets)]
    return Reading(
        quotes=quotes,
        meaning=meaning,
        meaning_direction=wording.direction(question, unfound[0]) if unfound else "at",
        scenes={text: models.visual.embed_query(text) for text in texts},
        scene_direction="at" if spoken else wording.scene_direction(question),
        wants_several=bool(sure and unfound)
        or any(wording.is_further_moment(question, span) for span in sure),
        wants_summary=not spoken and wording.mentions_summary(question),
        matched_cue=_matched_cue(subtitles, quotes, meaning) if subtitles else None,
    )


def _signals(options: KeyframeRequest, subtitles: Subtitles | None) -> set[Signal]:
    if subtitles and options.text_weight in (0, 1):
        return set(options.signals) - ({"picture"} if options.text_weight else {"quote", "meaning"})
    return set(options.signals)


def _matched_cue(subtitles: Subtitles, quotes: list[Quote], meaning: Meaning | None) -> MatchedCue | None:
    best = max(quotes, key=lambda quote: quote.evidence, default=None)
    by_meaning = meaning.evidence if meaning else 0
    if best and (best.is_sure or best.evidence > max(by_meaning, 0)):
        return subtitles.matched(best.alignment.occurrences[0].cue, "quote")
    return subtitles.matched(int(meaning.chances.argmax()), "meaning") if meaning and by_meaning > 0 else None
