"""Game records in SGF: reading, replaying and writing them."""

from zero.records.record import (
    MAX_MOVES,
    Record,
    action_of,
    changes_stones,
    information,
    lacks_handicap_stones,
    line_to_sgf,
    mover,
    parse_record,
    read_record,
    result_text,
    set_stones,
    terms,
    to_sgf,
)

__all__ = [
    "MAX_MOVES",
    "Record",
    "action_of",
    "changes_stones",
    "information",
    "lacks_handicap_stones",
    "line_to_sgf",
    "mover",
    "parse_record",
    "read_record",
    "result_text",
    "set_stones",
    "terms",
    "to_sgf",
]
