import re
from pathlib import Path

from framescout.settings import Settings

ROOT = Path(__file__).parents[2]


def settings_table():
    rows = ["| Variable | Default | Meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        default = "" if field.default_factory or field.default in (None, []) else f"`{field.default}`"
        rows.append(f"| `FRAMESCOUT_{name.upper()}` | {default} | {field.description} |")
    return "\n".join(rows)


def test_the_table_of_settings_matches_the_class():
    assert settings_table() in (ROOT / "docs/settings.md").read_text("utf-8"), f"Paste:\n{settings_table()}"


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
