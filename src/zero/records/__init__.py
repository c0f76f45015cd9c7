"""Game records in SGF: reading, replaying and writing them."""

from zero.records.record import (
    MAX_MOVES,
    Record,
    action_of,
    changes_stones,
    lacks_handicap_stones,
    mover,
    parse_record,
    read_record,
    set_stones,
)
from zero.records.terms import information, terms_of
from zero.records.writing import result_text, to_sgf

__all__ = [
    "MAX_MOVES",
    "Record",
    "action_of",
    "changes_stones",
    "information",
    "lacks_handicap_stones",
    "mover",
    "parse_record",
    "read_record",
    "result_text",
    "set_stones",
    "terms_of",
    "to_sgf",
]
