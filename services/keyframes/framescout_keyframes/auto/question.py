"""All that can be known about a question before looking at a frame, cheapest evidence first."""

from dataclasses import dataclass

from framescout.arrays import Vectors
from framescout.schemas import KeyframeRequest, MatchedCue
from framescout_keyframes.auto import wording
from framescout_keyframes.auto.meaning import Meaning, match_meaning
from framescout_keyframes.auto.quotes import Quote, find_quotes
from framescout_keyframes.models import Models
from framescout_keyframes.subtitles import Subtitles

SURE_QUOTE = 3.0  # evidence from which words count as quoted: out of the picture's query, and enough


@dataclass(frozen=True)
class Reading:
    quotes: list[Quote]
    meaning: Meaning | None
    scenes: dict[str, Vectors]
    """What to look for: the whole description first, then its parts."""
    matched_cue: MatchedCue | None
    wants_summary: bool

    @property
    def is_quoted(self) -> bool:
        return any(quote.evidence >= SURE_QUOTE for quote in self.quotes)


def read_question(models: Models, subtitles: Subtitles | None, options: KeyframeRequest) -> Reading:
    question = options.query
    signals = set(options.signals)
    if options.text_weight == 1:
        signals -= {"picture"}
    # Quotations are found even when they are not to count, to keep them out of the picture's query.
    found = find_quotes(question, subtitles.words) if subtitles else []
    if options.text_weight == 0:
        signals -= {"quote", "meaning"}
    quotes = found if "quote" in signals else []
    reported = [
        span for span in wording.marked_quotes(question) if wording.is_reported_speech(question, span)
    ]
    spoken = {quote.span for quote in found if quote.evidence >= SURE_QUOTE} or set(reported)

    if not spoken and not options.targets and wording.names_nothing(question):
        return Reading([], None, {}, None, wants_summary=True)

    meaning, matched_cue = None, None
    if subtitles and "meaning" in signals and all(quote.evidence < SURE_QUOTE for quote in quotes):
        # A quotation that was not found may be a paraphrase or a translation.
        said = " ".join(question[start:end] for start, end in reported) or question
        meaning = match_meaning(subtitles, models.sentences, said)
        if meaning.evidence > 0:
            matched_cue = subtitles.matched(int(meaning.chances.argmax()), "meaning")
    best = max(quotes, key=lambda quote: quote.evidence, default=None)
    if subtitles and best and best.evidence > (max(meaning.evidence, 0) if meaning else 0):
        matched_cue = subtitles.matched(best.alignment.occurrences[0].cue, "quote")

    texts = wording.scenes(wording.without_speech(question, sorted(spoken))) if "picture" in signals else []
    texts += [f"a photo of {name}" for name in options.targets]
    scenes = {text: models.visual.embed_query(text) for text in texts}
    return Reading(
        quotes, meaning, scenes, matched_cue, wants_summary=not spoken and wording.mentions_summary(question)
    )
