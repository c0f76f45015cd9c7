"""The rule sets under which people play. They differ from self-play's mostly in the count."""

import dataclasses
import re

from zero.errors import ZeroError


@dataclasses.dataclass(frozen=True)
class RuleSet:
    name: str  # as SGF's `RU` has it
    counts_territory: bool = False  # with prisoners, where the others count area
    # White gets a point for each handicap stone beyond this many. None gives White nothing.
    free_stones: int | None = None
    allows_suicide: bool = False
    all_stones_live: bool = False  # so dead stones must be captured before the game ends

    def compensation(self, handicap: int) -> int:
        """White's points for the handicap, beside the komi."""
        return 0 if self.free_stones is None else max(0, handicap - self.free_stones)


CHINESE = RuleSet("Chinese", free_stones=0)
JAPANESE = RuleSet("Japanese", counts_territory=True)
KOREAN = RuleSet("Korean", counts_territory=True)
AGA = RuleSet("AGA", free_stones=1)
NEW_ZEALAND = RuleSet("NZ", allows_suicide=True)
ING = RuleSet("GOE", free_stones=0, allows_suicide=True)
TROMP_TAYLOR = RuleSet("Tromp-Taylor", allows_suicide=True, all_stones_live=True)

BY_NAME = {
    "chinese": CHINESE,
    "japanese": JAPANESE,
    "korean": KOREAN,
    "aga": AGA,
    "new-zealand": NEW_ZEALAND,
    "ing": ING,
    "tromp-taylor": TROMP_TAYLOR,
}
_FREE_STONES = {"0": None, "N-1": 1, "N": 0}  # by KataGo's name for each
_SPELLINGS = {
    CHINESE: "chin|(cn|chn|zh|area)$|中[国國]",
    JAPANESE: "japan|nihon|(jp|jpn|jap|ja|territory)$|日本",
    KOREAN: "korea|(ko|kr|kor)$|한국|[韩韓][国國]",
    AGA: r"[ab]ga\b|american|british|french",
    NEW_ZEALAND: "nz$|new.?zealand",
    ING: r"ing\b|goe|[应應]氏",
    TROMP_TAYLOR: "tromp|(tt|cgos)$",
}
_SPELLED_OUT = re.compile(  # as in the records that KataGo writes
    r"ko[A-Z]+score(?P<scoring>AREA|TERRITORY)tax(?:NONE|SEKI)sui(?P<suicide>[01])(?:button1)?"
    r"(?:whb(?P<whiteHandicapBonus>N-1|N))?"
)


def find(text: str) -> RuleSet | None:
    """By any of the names that records, servers and GUIs use."""
    if spelled := _SPELLED_OUT.match(text.strip()):
        return from_katago(spelled.groupdict("0") | {"suicide": spelled["suicide"] == "1"})
    found = (rules for rules, names in _SPELLINGS.items() if re.match(names, text.strip().lower()))
    return next(found, None)


def named(text: str) -> RuleSet:
    if (rules := find(text)) is None:
        raise ZeroError(f"the rules must be one of {', '.join(BY_NAME)}, not {text[:20]!r}")
    return rules


def from_katago(given: object) -> RuleSet:
    """From a name, or from the JSON object in which KataGo's protocols spell the rules out."""
    if isinstance(given, str):
        return named(given)
    if not isinstance(given, dict):
        raise ZeroError("the rules must be a name or an object")
    if unknown := given.keys() - to_katago(CHINESE).keys():
        raise ZeroError(f"the rules have no field {min(unknown)[:20]!r}")
    scoring, bonus = str(given.get("scoring", "AREA")), str(given.get("whiteHandicapBonus", "0"))
    if scoring not in ("AREA", "TERRITORY") or bonus not in _FREE_STONES:
        raise ZeroError("scoring must be AREA or TERRITORY, and whiteHandicapBonus 0, N-1 or N")
    if given.get("tax") == "ALL":
        raise ZeroError("Zero doesn't count with a tax on groups")
    rules = RuleSet(
        name="",
        counts_territory=scoring == "TERRITORY",
        free_stones=_FREE_STONES[bonus],
        allows_suicide=given.get("suicide") is True,
        all_stones_live=scoring == "AREA" and given.get("friendlyPassOk") is False,
    )
    same = (each for each in BY_NAME.values() if dataclasses.replace(each, name="") == rules)
    return next(same, dataclasses.replace(rules, name=scoring.capitalize()))


def to_katago(rules: RuleSet) -> dict[str, object]:
    return {
        "friendlyPassOk": not rules.all_stones_live,
        "hasButton": False,
        "ko": "POSITIONAL",
        "scoring": "TERRITORY" if rules.counts_territory else "AREA",
        "suicide": rules.allows_suicide,
        "tax": "SEKI" if rules.counts_territory else "NONE",
        "whiteHandicapBonus": next(k for k, v in _FREE_STONES.items() if v == rules.free_stones),
    }
