import re
from pathlib import Path

from benchmarks.settings_table import PAGE, current_page

ROOT = Path(__file__).parents[2]


def test_the_table_of_settings_matches_the_class():
    assert PAGE.read_text("utf-8") == current_page(), "Run python -m benchmarks.settings_table"


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
