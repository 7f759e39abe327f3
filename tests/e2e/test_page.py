"""The web page in a real Chromium, against a real server."""

import json
import os
import re
import subprocess
from urllib.parse import urlencode

import av
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium
from benchmarks.servers import Server, wait_until
from framescout.settings import Settings
from framescout_cli.samples import SIZE, picture
from tests.api.films import FPS, film, srt

LIMIT_MS = 180_000
KEY = "a-key-for-the-page"
HTML = "<img src=x onerror=alert(1)>"
AWKWARD = """it's a "cat" $(echo no) `echo no` \\ & !1 猫"""

expect.set_options(timeout=LIMIT_MS)


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as running:
        yield running


@pytest.fixture
def errors():
    """What the console complained of. A test that provokes an error takes it out."""
    return []


@pytest.fixture
def page(browser, errors):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(LIMIT_MS)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("keyed"), api_key=KEY) as server:
        yield server


def provoked(errors, text):
    assert errors
    assert all(text in error for error in errors), errors
    errors.clear()


def visit(page, stack, view="", **params):
    page.goto(f"{stack.gateway.url}/#/{view}?{urlencode(params)}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def items(page, name):
    return page.get_by_role("list", name=name).get_by_role("listitem")


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(query)
    return items(page, "Results")


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".lane.fused")).to_be_visible()


def drop(page, *paths):
    """Through the browser's own input events, so that folders arrive as they do from a file manager."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})


def until(locator, condition):
    wait_until(lambda: locator.evaluate(f"it => {condition}"), LIMIT_MS / 1000)


def shows_picture(within):
    within.scroll_into_view_if_needed()
    until(within.locator("img"), "it.naturalWidth > 0")


def run_as_curl(page, within, cwd=None):
    """What a shell gets from the command on the clipboard."""
    button(within, "Copy as curl").click()
    expect(page.get_by_text("Copied to the clipboard.")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    button(page, "Done").click()
    assert KEY not in command
    environment = os.environ | {"FRAMESCOUT_API_KEY": KEY}
    done = subprocess.run(["sh", "-c", command], capture_output=True, check=True, env=environment, cwd=cwd)
    return json.loads(done.stdout)


def test_from_a_drop_through_search_to_keyframes(page, single, tmp_path):
    hosts = set()
    page.on("request", lambda request: hosts.add(httpx.URL(request.url.removeprefix("blob:")).netloc))
    video = film(tmp_path / "yard.mp4", ("coins.png", 6), ("motorcycle_left.png", 6))
    visit(page, single)
    expect(items(page, "Videos")).to_have_count(4)
    drop(page, video, srt(tmp_path / "yard.en.srt", (1, 4, "We paid in old money."), (7, 11, "Off we go.")))
    expect(page.get_by_role("region", name="Uploads")).to_contain_text("Ready to search")
    expect(items(page, "Videos").first).to_contain_text(re.compile("yard.mp4.*Subtitles"))
    shows_picture(items(page, "Videos").first)
    button(page, "Clear finished").click()

    best = search(page, "a red motorcycle").first
    expect(best).to_contain_text("yard.mp4")
    shows_picture(best)
    best.hover()
    until(best.locator("video"), "it.played.length && it.played.start(0) >= 5")
    best.get_by_role("link").first.click()
    player = page.locator(".player video")
    until(player, "it.played.length")
    assert 5 <= player.evaluate("it => it.played.start(0)") <= 7

    ask(page, 'What is shown when they say "we paid in old money"?')
    expect(items(page, "Keyframes")).to_have_count(8)
    expect(page.locator(".lane")).to_have_text([re.compile(name) for name in ("Visual", "Subtitle", "Fused")])
    top = items(page, "Keyframes").filter(has=page.locator(".rank.best"))
    expect(top).to_contain_text("We paid in old money.")
    shows_picture(top)
    top.get_by_role("button").click()
    until(player, "it.paused && it.currentTime >= 1 && it.currentTime <= 4")
    page.go_back()
    expect(items(page, "Results").first).to_contain_text("yard.mp4")
    assert hosts == {httpx.URL(single.gateway.url).netloc}


def test_html_in_names_subtitles_and_questions_shows_as_text(page, single, tmp_path):
    name, line = f"{HTML}.mp4", f"The walrus types {HTML} & leaves."
    written = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    visit(page, single)
    with page.expect_file_chooser() as chooser:
        button(page, "Add videos").click()
    chooser.value.set_files(
        [film(tmp_path / name, ("coins.png", 4)), srt(tmp_path / "b.srt", (0, 4, written))]
    )
    tray = page.get_by_role("region", name="Uploads")
    expect(tray).to_contain_text("Ready to search")
    expect(tray).to_contain_text(name)
    best = search(page, f"The walrus types {HTML}").first
    expect(best.get_by_role("heading")).to_have_text(name)
    expect(best).to_contain_text(line)
    best.get_by_role("link").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(items(page, "Keyframes").first).to_contain_text(line)
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text(name)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_dropped_folder_pairs_subtitles_and_tells_what_is_refused(page, errors, single, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        film(tmp_path / folder / "take.mp4", ("black", 1))
    srt(tmp_path / "two" / "Take.de.srt", (0, 1, "Guten Tag."))
    srt(tmp_path / "lost.srt", (0, 1, "Hello."))
    (tmp_path / "notes.txt").write_text("Not a video, and not named like one.")
    (tmp_path / "broken.mp4").write_text("Not a video either.")
    visit(page, single)
    drop(page, tmp_path)
    expect(page.get_by_text("No video came with lost.srt")).to_be_visible()
    tray = page.get_by_role("region", name="Uploads")
    expect(tray.get_by_role("heading")).to_have_text("2 ready · 1 failed")
    expect(tray).to_contain_text("The file is not a video")
    added = [video.subtitles for video in single.client.videos() if video.name == "take.mp4"]
    assert sorted(added) == ["file", "none"]
    provoked(errors, "422")


@pytest.mark.parametrize("name", ["old.avi", "sound-plays.mp4"])
def test_a_format_that_cannot_be_played_shows_its_frames(page, single, tmp_path, name):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream("mpeg4", FPS, width=SIZE[0], height=SIZE[1])
        sound = container.add_stream("aac", 16_000, layout="mono") if name.startswith("sound") else None
        for _ in range(4 * FPS):
            container.mux(stream.encode(av.VideoFrame.from_image(picture("coins.png"))))
        container.mux(stream.encode())
        if sound:
            silence = av.AudioFrame("s16", "mono", 64_000)
            silence.planes[0].update(bytes(128_000))
            silence.sample_rate, silence.pts = 16_000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    visit(page, single, "video", id=single.client.add(tmp_path / name, index=False).id, t=2)
    expect(page.get_by_text("This browser cannot play the file")).to_be_visible()
    still = page.locator(".screen img")
    expect(still).to_have_attribute("alt", f"Frame {2 * FPS}")
    shows_picture(page.locator(".screen"))
    button(page, "One second on").click()
    expect(still).to_have_attribute("alt", f"Frame {3 * FPS}")
    shows_picture(items(page, "Keyframes").first)
    items(page, "Keyframes").first.get_by_role("button").click()
    expect(still).to_have_attribute("alt", re.compile("^Frame [01]$"))


def test_the_key_is_asked_for_and_stays_out_of_addresses(page, errors, keyed, tmp_path):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(keyed.url)
    dialog = page.get_by_role("dialog")
    for reason, key in (("needs its API key", "wrong"), ("refused this key", KEY)):
        expect(dialog).to_contain_text(reason)
        dialog.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")
    expect(page.get_by_text("Drop your first videos here")).to_be_visible()
    provoked(errors, "401")
    assert page.evaluate("localStorage.length") == 0
    expect(search(page, "anything")).to_have_count(0)
    expect(page.get_by_text("Nothing found")).to_be_visible()

    page.goto(keyed.url)
    drop(page, film(tmp_path / "private.mp4", ("coins.png", 3)))
    expect(page.get_by_text("Ready to search")).to_be_visible()
    shows_picture(items(page, "Videos").first)
    button(page, "Clear finished").click()
    search(page, "coins").first.get_by_role("link").first.click()
    until(page.locator(".player video"), "it.played.length")
    shows_picture(items(page, "Keyframes").first)
    assert len(run_as_curl(page, page)["keyframes"]) == 8
    assert not [address for address in addresses if KEY in address]

    button(page, "API key").click()
    dialog.get_by_label("Remember it on this device").check()
    button(dialog, "Save").click()
    other_tab = page.context.new_page()
    other_tab.goto(keyed.url)
    expect(items(other_tab, "Videos")).to_have_count(1)


def test_the_copied_command_makes_the_same_call(page, single):
    visit(page, single)
    with page.expect_response("**/search") as shown:
        search(page, AWKWARD)
    assert shown.value.request.post_data_json["query"] == AWKWARD
    assert run_as_curl(page, page)["results"] == shown.value.json()["results"]


def test_the_library_pages_newest_first_and_deletes(page, single, tmp_path):
    clip = film(tmp_path / "copy.mp4", ("black", 1))
    for number in range(21):
        single.client.add(clip, id=f"copy-{number}", index=False)
    visit(page, single)
    videos = items(page, "Videos")
    expect(videos).to_have_count(24)
    expect(videos.first.get_by_role("link")).to_have_attribute("href", re.compile("copy-20$"))
    expect(videos.first).to_contain_text("Not indexed")
    page.get_by_role("link", name="Older").click()
    expect(videos.get_by_role("heading")).to_have_text(["spaceflight.mp4"])
    page.get_by_role("link", name="Newer").click()
    expect(videos).to_have_count(24)
    for choice, left in (("Cancel", "25 videos"), ("Delete", "24 videos")):
        button(videos.first, "Delete copy.mp4").click()
        button(page.get_by_role("dialog"), choice).click()
        expect(page.get_by_text(left)).to_be_visible()
    assert single.http.get("/videos/copy-20").status_code == 404
    expect(page.get_by_role("link", name="Older")).to_have_count(0)


def test_a_stored_video_is_given_subtitles_and_indexed(page, single, tmp_path):
    video = single.client.add(film(tmp_path / "later.mp4", ("coins.png", 2)), index=False)
    visit(page, single, "video", id=video.id)
    expect(page.get_by_text("No subtitles")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        button(page, "Subtitles").click()
    chooser.value.set_files(srt(tmp_path / "words.srt", (0, 2, "Better late.")))
    expect(page.get_by_text("No subtitles")).to_be_hidden()
    button(page, "Index it").click()
    expect(page.locator(".state")).to_be_empty()
    indexed = single.http.get(f"/videos/{video.id}").json()
    assert (indexed["status"], indexed["subtitles"]) == ("ready", "file")


def test_failures_say_why_and_can_be_tried_again(page, errors, single):
    visit(page, single, "video", id="nothing")
    expect(page.get_by_role("alert")).to_contain_text("There is no video with the id 'nothing'")
    provoked(errors, "404")
    held = []
    page.route("**/search", lambda route: held.append(route), times=1)
    results = search(page, "a cat")
    expect(page.locator(".skeleton")).to_be_visible()
    wait_until(lambda: page.title() and held)  # a call to the browser lets its events in
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    provoked(errors, "ERR_FAILED")
    button(page, "Try again").click()
    expect(results.first).to_contain_text("slow-morning.mp4")


def test_the_keyboard_alone_leads_from_a_search_to_a_frame(page, single):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("it => it === document.activeElement"):
                return
        pytest.fail("Tab never gets there")

    visit(page, single)
    page.keyboard.type("/a rocket\n")
    tab_to(items(page, "Results").first.get_by_role("link").first)
    page.keyboard.press("Enter")
    expect(page).to_have_title("spaceflight.mp4 · Framescout")
    tab_to(items(page, "Keyframes").last.get_by_role("button"))
    page.keyboard.press("Enter")
    until(page.locator(".player video"), "it.paused")
    tab_to(page.get_by_role("slider", name="Timeline"))
    page.keyboard.press("Home")
    until(page.locator(".player video"), "it.currentTime < 0.1")


@pytest.mark.parametrize("width", [320, 390])
def test_nothing_overflows_a_phone(page, single, width):
    def fits(shown):
        expect(shown.first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.set_viewport_size({"width": width, "height": 700})
    visit(page, single)
    fits(items(page, "Videos"))
    fits(search(page, "a rocket " + "o" * 80))
    items(page, "Results").first.get_by_role("link").first.click()
    fits(items(page, "Keyframes"))
    assert items(page, "Keyframes").first.bounding_box()["width"] > 120


def test_the_theme_follows_the_system_until_it_is_switched(page, single):
    def is_dark():
        return (
            int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128
        )

    visit(page, single)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    button(page, "Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_search_by_a_picture_and_by_likeness(page, single, tmp_path):
    name = 'my "cat"; it\'s, 1.png'
    picture("chelsea.png").save(tmp_path / name)
    twin = single.client.add(film(tmp_path / "twin.mp4", ("chelsea.png", 2)))
    single.client.wait(twin.id, timeout_s=LIMIT_MS / 1000)
    visit(page, single)
    drop(page, tmp_path / name)
    results = items(page, "Results")
    expect(results.first).to_contain_text("twin.mp4")
    expect(results.nth(1)).to_contain_text("slow-morning.mp4")
    assert run_as_curl(page, page, cwd=tmp_path)["results"][0]["video_id"] == twin.id
    button(results.nth(1), "More like this").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("More like slow-morning at 0:1")
    expect(results.first).to_contain_text("twin.mp4")


def test_a_video_of_vectors_alone_is_listed_found_and_opened(page, single, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(1, 768)).astype(np.float32)
    np.savez(tmp_path / "vectors.npz", video_ids=["unseen"], vectors=vectors)
    single.client.import_vectors(tmp_path / "vectors.npz", model=Settings().visual_model)
    visit(page, single)
    expect(items(page, "Videos").first).to_contain_text("Vectors only")
    search(page, "anything").filter(has_text="unseen").get_by_role("link").first.click()
    expect(page.get_by_text("This video has no file")).to_be_visible()
    button(page, "More like this").click()
    expect(items(page, "Results")).to_have_count(4)


def test_the_model_answers_about_the_library_and_about_one_video(page, single):
    visit(page, single)
    search(page, "Which animal waits for breakfast?")
    button(page, "Answer from the library").click()
    answer = page.get_by_role("region", name="Answer")
    expect(answer.get_by_role("paragraph").first).to_contain_text(re.compile("cat", re.IGNORECASE))
    evidence = items(page, "Evidence").filter(has_text="slow-morning.mp4").first
    shows_picture(evidence)
    evidence.get_by_role("link").click()
    page.get_by_label("Number of frames").select_option("4")
    with page.expect_response("**/ask") as reply:
        button(page, "Answer").click()
    expect(answer).to_contain_text(reply.value.json()["answer"])
    # The timeline stands for the answer's evidence, so it must hold the same frames.
    for shown, frame in zip(range(4), reply.value.json()["keyframes"], strict=True):
        image = items(page, "Keyframes").nth(shown).locator("img")
        expect(image).to_have_attribute("src", re.compile(f"/{frame['frame_index']}.jpg"))
