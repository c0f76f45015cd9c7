"""Opens and saves real files on the page, and has sgfmill look for all of each in its copy.

`python -m tests.web.check_wild_records FILE...`
"""

import sys
from pathlib import Path

from playwright.sync_api import expect
from sgfmill import sgf_grammar

from tests.web import pages
from tests.web.servers import serving
from zero import ZeroError, records
from zero.records import sgf


def missing(original, copy):
    """The copy is UTF-8 and says so. A review adds to comments."""
    after = pages.nodes_of(copy)
    for place, properties in pages.nodes_of(sgf._decode(original).encode()).items():
        if place not in after:
            yield f"the node {place}"
            continue
        for name in properties.keys() - {"CA"}:
            old, new = (
                b"\n".join(map(sgf_grammar.text_value, each.get(name, [b"\0"])))
                for each in (properties, after[place])
            )
            if not (new.startswith(old) if name == "C" else new == old):
                yield f"{name}[{old[:30]}] at depth {len(place)}"


if __name__ == "__main__":
    counts = dict.fromkeys(["whole", "changed", "refused", "beyond sgfmill"], 0)
    with serving("default") as server, pages.chromium() as browser:
        for path in map(Path, sys.argv[1:]):
            try:
                moves = records.read_record(path).line.moves
            except ZeroError:
                counts["refused"] += 1
                continue
            with pages.checked_page(browser) as page:
                page.route("**/api/review*", lambda route: route.fulfill(body=""))
                page.goto(server.url)
                expect(page.locator("#status")).to_have_text("Your move.")
                pages.open_record(page, path.read_bytes(), path.name)
                expect(page.locator("#status")).to_contain_text(f" of {moves}")
                name, copy = pages.saved(page)
            try:
                lost = list(missing(path.read_bytes(), copy))
            except ValueError as error:
                counts["beyond sgfmill"] += 1
                print(f"{name}: {error}")
                continue
            counts["changed" if lost else "whole"] += 1
            print(f"{name}: {lost[:3]}\n" * bool(lost), end="")
    print(counts)
