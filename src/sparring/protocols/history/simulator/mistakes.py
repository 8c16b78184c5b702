"""The mistakes that the reader can make on purpose, each in one of the five published classes of failure."""

CLASSES = ("invalid_records", "retrieval_and_counting", "net_change", "ranking_and_ties", "verdict")
_INVALID, _RETRIEVAL, _NET_CHANGE, _RANKING, _VERDICT = CLASSES

MISTAKES = {
    "retractions_ignored": _INVALID,
    "corrections_ignored": _INVALID,
    "amendments_ignored": _INVALID,  # both of the above
    "reversals_ignored": _INVALID,  # a retraction or correction that was taken back still holds
    "drafts_counted": _INVALID,
    "drills_counted": _INVALID,
    "duplicates_counted": _INVALID,
    "retraction_missed": _INVALID,
    "correction_missed": _INVALID,
    "log_order": _RETRIEVAL,  # every entry takes effect where it was posted
    "record_dropped": _RETRIEVAL,
    "record_doubled": _RETRIEVAL,
    "sign_flipped": _NET_CHANGE,  # one entry moves its figures the wrong way
    "change_negated": _NET_CHANGE,  # a net change is given with the wrong sign
    "verdict_inverted": _VERDICT,
    "ties_reversed": _RANKING,
    "ranking_reversed": _RANKING,
}
OF_ONE_RECORD = ("retraction_missed", "correction_missed", "record_dropped", "sign_flipped", "record_doubled")
