"""The terms on which a record's game was played: its board, komi and rules."""

import re
import unicodedata
from typing import NamedTuple

from pysgf import GoNode

from zero.errors import ZeroError
from zero.go import rule_sets
from zero.go.rule_sets import CHINESE, JAPANESE, NEW_ZEALAND, RuleSet
from zero.limits import MAX_SIZE, MIN_SIZE

# A number, after the side that gives the komi and before a unit: 黒6目半, 6.5目, 3又3/4子, 6집반.
# A decimal is clear whatever its unit, which in a short record may be too little text to decode.
_KOMI = re.compile(
    r"(?P<giver>[^\d十+.-]{0,8}?)(?P<whole>[-+]?(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}))??"
    r"(?:[ 又]?(?P<above>\d)/(?P<below>[24]))? ?"
    r"(?P<unit>目|子|点|集|집|points?|pts?\.?|moku|(?<=\.5)\D{1,2})?"
    r"(?P<half>半目?|반)?(?:コミ)?(?:出し)?",
    re.IGNORECASE,
)
_NUMERALS = str.maketrans("零一二三四五六七八九", "0123456789")
_NO_KOMI = ("なし", "無し", "无", "none", "no")
_CUSTOMARY_KOMI = {2003: 6.5, 1974: 5.5, 1960: 4.5}  # in Japan, from each of these years on


class Terms(NamedTuple):
    size: int
    komi: float
    rules: RuleSet
    assumed: frozenset[str]  # "komi" and "rules", where the record doesn't give them

    def described(self, name: str) -> str:
        """The komi or the rules, for a person to read."""
        text = f"{self.komi:g}" if name == "komi" else self.rules.name
        return text + " (assumed)" * (name in self.assumed)


def terms_of(
    nodes: list[GoNode],
    warnings: list[str],
    rules: RuleSet | None = None,
    unstated: RuleSet | None = None,
) -> Terms:
    """Reads a main line's terms. A komi that can't be read adds to `warnings`.

    `rules` take the place of the record's own, and `unstated` only of a guess at them.
    """
    game = information(nodes, "GM")
    if game not in ("", "1"):
        raise ZeroError(f"this is not a game of Go: it has GM[{game[:20]}], and Go is GM[1]")
    size = _size(information(nodes, "SZ") or "19")
    komi = _stated_komi(nodes, warnings)
    rules = rules or rule_sets.find(information(nodes, "RU")) or unstated
    assumed = frozenset(name for name, given in (("komi", komi), ("rules", rules)) if given is None)
    rules = rules or (CHINESE if komi in (7, 7.5) else JAPANESE)
    return Terms(size, _usual_komi(nodes, rules) if komi is None else komi, rules, assumed)


def information(nodes: list[GoNode], name: str) -> str:
    """Returns a game-info property, such as `PB`, as one line with no control characters."""
    text = next((node.get_property(name) for node in nodes if name in node.properties), "")
    return "".join(letter if letter.isprintable() else "?" for letter in " ".join(text.split()))


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9})(?: ?[:x] ?(\d{1,9}))?", text)
    if not found:
        raise ZeroError(f"SZ[{text[:20]}] is not a board size")
    width, height = int(found[1]), int(found[2] or found[1])
    if width != height:
        raise ZeroError(f"the board is not square ({width}x{height})")
    if width > MAX_SIZE:
        raise ZeroError(f"board size {width} is over the limit of {MAX_SIZE}")
    if width < MIN_SIZE:
        raise ZeroError(f"board size {width} is under the limit of {MIN_SIZE}")
    return width


def _stated_komi(nodes: list[GoNode], warnings: list[str]) -> float | None:
    # In standard SGF, `KO` is empty and marks a move that breaks the ko rule.
    name = "KM" if information(nodes, "KM") else "KO"
    if not (text := information(nodes if name == "KM" else nodes[:1], name)):
        return None
    komi = _points(text, _is_from_fox(nodes))
    if komi is None or abs(komi) > MAX_SIZE**2:
        warnings.append(f"{name}[{text[:20]}] is not a komi, and is ignored")
        return None
    # Fox leaves its standard komi out of an even game's record.
    return None if komi == 0 and _is_from_fox(nodes) and _is_even(nodes) else komi


def _points(text: str, is_from_fox: bool) -> float | None:
    text = unicodedata.normalize("NFKC", text[:40]).replace("\N{FRACTION SLASH}", "/")
    text = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").translate(_NUMERALS)
    text = re.sub(r"(\d)分之(\d)", r"\2/\1", text)  # Chinese names the denominator first.
    if text.lower() in _NO_KOMI:
        return 0.0
    found = _KOMI.fullmatch(text)
    if not found or not (found["whole"] or found["above"] or found["half"]):
        return None
    komi = float(found["whole"] or 0)
    part = (
        int(found["above"]) / int(found["below"]) if found["above"] else 0.5 * bool(found["half"])
    )
    komi += -part if text.startswith("-") else part
    # Fox writes hundredths, of points (650) or of stones (375), and other programs copy them.
    if komi % 25 == 0 and (25 if is_from_fox else 250) <= komi <= 950:
        komi /= 100
        return 2 * komi if 2.5 <= komi <= 4 else komi
    if found["unit"] == "子" or komi in (2.75, 3.25, 3.75):  # A stone is worth two points.
        komi *= 2
    return -komi if re.match(".*逆|[^黒黑]*白", found["giver"]) else komi


def _usual_komi(nodes: list[GoNode], rules: RuleSet) -> float:
    """A record leaves out either a komi that there wasn't, or the one that was usual then."""
    margin = re.fullmatch(r"[BW]\+\d+(\.5)?(\.?0*)", information(nodes, "RE"))
    if not _is_even(nodes):
        return 0.5 if margin and margin[1] else 0.0
    dated = re.match(r"\d{4}", information(nodes, "DT"))
    year = int(dated[0]) if dated else max(_CUSTOMARY_KOMI) if margin and margin[1] else 0
    if year < min(_CUSTOMARY_KOMI) or (margin and not margin[1]):
        return 0.0
    if not rules.counts_territory:
        return 7.0 if rules == NEW_ZEALAND else 7.5
    return next(komi for since, komi in _CUSTOMARY_KOMI.items() if year >= since)


def _is_even(nodes: list[GoNode]) -> bool:
    has_stones = any("AB" in node.properties for node in nodes[:2])
    return information(nodes, "HA") in ("", "0") and not has_stones


def _is_from_fox(nodes: list[GoNode]) -> bool:
    return "foxwq" in nodes[0].get_list_property("AP", [])
