import pytest

from framescout.subtitles.markup import plain_text


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ('<I>a</I> <font color="#ff0000" face="Open Sans">b</font>', "a b"),
        ("<v.loud Dr. Who>so<00:00:01.416><c.red.caps> far</c></v>", "so far"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</ruby>です", "漢字です"),
        (r"{\an8\i1}one\Ntwo\hthree<br/>four", "one\ntwo three\nfour"),
        (r"{\pos(1,2)\p1}m 0 0 l 9 9{\p0}sign", "sign"),
        ("&lt;script&gt;&lt;i&gt; &amp;lt; &#233;&#xE9;&eacute;", "<script><i> &lt; ééé"),
    ],
)
def test_markup_goes(raw, words):
    assert plain_text(raw) == words


@pytest.mark.parametrize(
    "words",
    [
        "a < b > c",
        "a <b and c> d",
        "List<String>",
        "I <3 you",
        "{x, y}",
        r"C:\New\home",
        r"print \n",
        "R&D &copying;",
    ],
)
def test_words_that_look_like_markup_stay(words):
    assert plain_text(words) == words


def test_ass_hides_comments_and_has_soft_breaks():
    assert plain_text(r"one{note}\ntwo \{three\}", ass=True) == "one\ntwo {three}"
