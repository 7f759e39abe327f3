"""The small words by which questions report speech, point in time and name scenes.

They only add evidence or remove filler, so a language that they lack still works, on the bare text.
"""

from functools import partial

import regex

pattern = partial(regex.compile, flags=regex.IGNORECASE)

_ALPHABETIC = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}]"
QUOTED = pattern(
    r"""["“„«»「『]([^"“”„«»「」『』]+)["”“»«」』]"""
    # An apostrophe inside or at the end of a word opens nothing.
    rf"|(?<!{_ALPHABETIC})['‘‚`](.+?)['’‘`](?!{_ALPHABETIC})"
)
_FULL_STOP = r"(?<!\b(?:dr|mrs?|ms|prof|st|vs|[a-z]))\.(?!\d)"
CLAUSE_END = pattern(rf"{_FULL_STOP}|[,;?!，、。；？！]")
SENTENCE_END = pattern(rf"{_FULL_STOP}|[;?!。；？！]")
ASIDE = pattern(r", wh(?:o|ich)\b[^,]*,")

_SPEECH = (
    r"sa(?:ys?|id|ying)|subtitles?|captions?|mention\w*|narrat\w+|lyrics?|s[iau]ngs?|singing|hear[sd]?"
    r"|sp(?:eak|oke)\w*|asks?|shouts?|phrase|line|voice\w*|(?:ge)?sag[et]\w*|untertitel\w*|dit|dicen?|dijo"
    r"|diz|säger|sous-titres?|subtítulos?|говор\w+|сказа\w+|субтитр\w*"
)
SPEECH = pattern(rf"\b(?:{_SPEECH})\b|言|字幕|セリフ|说|說|말|자막|يقول")
# What comes just before words that are written in the picture.
WRITING = pattern(
    r"\b(?:(?:sign|slide|banner|label|poster|board|title|headline)s?(?: says| reads| saying| reading)?"
    r"|(?<!(?:subtitle|caption|line|voice)s? )(?:that|which) (?:says?|reads?)|with the words?)\W*$"
)

SHIFT = pattern(
    r"\b(?:(?P<before>before|prior to|until|precedes?|bevor|avant|antes|innan|перед|прежде|до того|قبل)"
    r"|after|follows?|following(?= the)|nachdem|après|después|depois|dopo|efter|после|بعد)\b"
)
# Japanese, Chinese and Korean put theirs behind the quotation, and any language can in a further sentence.
SHIFT_BEHIND = pattern(
    r"(?P<before>之前|以前|[のうる直”」]前|전에|\b(?:before (?:this|that)|beforehand)\b)"
    r"|之后|之後|以后|[のた直”」][後后]|たあと|후에|\b(?:after (?:this|that)|afterwards?|next(?! to))\b"
)
# These end the reach of an earlier "before" or "after".
AT_THE_TIME = pattern(
    r"(?<!(?:scene|moment|part|point|time) )\b(?:when(?:ever)?|while|where|als|wenn"
    r"|as(?= (?:s?he|they|the (?:subtitle|caption|narrator))\b|\W*$))\b"
)
FURTHER_MOMENT = pattern(r"\b(?:and|or|then) (?:the )?(?:moment|part|scene|where)\b")

SUMMARY = pattern(
    r"\b(?:summar[iy]\w*|overview|gist|recap|synopsis|tl;?dr|highlights(?=\W*$| of)|walk me through"
    r"|(?:main|overall) (?:topic|theme|idea|point)s?|(?:video|clip|film|movie|it|this) (?:all )?about(?=\W*$)"
    r"|key points|zusammen(?=\W*$)|zusammenfass\w*|worum geht|résume[rz]?|de quoi parle|resum(?:en|ir|o)"
    r"|de qué trata|sammanfatt\w*|кратко|о ч[её]м|لخص)\b"
    r"|要約|あらすじ|概要|总结|總結|概括|요약"
)

NEXT_SCENE = (
    r"\b(?:(?:and )?then|after(?:wards)?|before|followed by|later|versus|vs|compared (?:to|with)"
    r"|(?:und )?dann|danach|(?:et )?puis|ensuite|(?:y )?luego|sedan|затем|потом)\b|それから|然后|然後|그리고"
)
NEXT_ITEM = r"(?:,|\band|\bor)(?= (?:an?|the|where|when) )"
# Without one of these, "a hat and a scarf" is likely one scene.
LISTING = pattern(r"\b(?:comes? first|order|sequence|both|compare|or|scenes|moments)\b")
ASKING = pattern(r"\W*(?:and )?(?:what|which|who|whose|how|why)\b")

# Words about the video or the asking, which describe nothing in the picture.
_FILLER = (
    r"an?|the|this|that|in|on|at|of|to|for|with|and|or|is|are|was|were|be|can|could|do|does|did|doing|there"
    r"|here|i|me|we|us|you|it|s?he|they|please|what(?:['’]?s)?|which|when|where|while|who|show(?:s|n|ing)?"
    r"|find|give|describe|see|seen|visible|appear(?:s|ed)?|happen(?:s|ed|ing)?|going|comes?|first|last|next"
    r"|whole|according|video|clip|scene|shot|frames?|screen|moment|part|point|time"
)
FILLER = pattern(_FILLER)
LEADING_FILLER = pattern(
    rf"^(?:(?:{_FILLER})\b\W*)*"
    r"\b(?:when|where|while|in which|(?<=\w )with|me|find)\b(?! (?:to|is|are|was|do|does|did|can)\b)\W*"
)
# What stands right around a quotation and only reports it.
FRAMING = pattern(rf"{_FILLER}|{_SPEECH}|as|before|after|then|someone|somebody|reads?|words?|goes")
