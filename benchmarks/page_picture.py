"""Makes the README's picture from a server that has the sample library.

python -m benchmarks.page_picture http://127.0.0.1:8000 docs/page.jpg
"""

import shutil
import sys
from urllib.parse import urlencode

from benchmarks.browser import chromium

SEARCH = "distant galaxies"
QUESTION = "Which comes first, the rocket or the galaxies?"


def main(url: str, path: str) -> None:
    program = shutil.which("chromium") or sys.exit("Install Chromium, so that `chromium` is on the PATH.")
    with chromium(program) as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 850}, device_scale_factor=1.25)
        page.set_default_timeout(180_000)
        page.goto(f"{url}/#/search?{urlencode({'q': SEARCH})}")
        page.locator(".card > a").first.click()
        page.get_by_label("Number of frames").select_option("6")
        page.get_by_label("Question").fill(QUESTION)
        page.keyboard.press("Enter")
        page.locator("button:has(.rank.best)").click()
        page.get_by_role("heading", level=1).click()  # takes the highlight off
        page.wait_for_timeout(5000)  # for the pictures, and the player's spinner to fade
        page.screenshot(path=path, quality=80, full_page=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
