"""The documented count, by scanning lists of tokens. It shares no code with the index."""


def naive_count(documents, first, second, window):
    with_second = with_first = 0
    for document in documents:
        ones, others = _spans(document, first), _spans(document, second)
        ones, others = _not_inside(ones, others), _not_inside(others, ones)
        with_second += sum(any(_near(one, other, window) for other in others) for one in ones)
        with_first += sum(any(_near(one, other, window) for one in ones) for other in others)
    return min(with_second, with_first)


def _spans(document, name):
    """The first and last position of each mention."""
    starts = [at for at, token in enumerate(document) if token == name[0] and document[at : at + len(name)] == name]
    return [(start, start + len(name) - 1) for start in starts]


def _not_inside(spans, others):
    covered = {(a, b) for first, last in others for a in range(first, last + 1) for b in range(a, last + 1)}
    return [span for span in spans if span not in covered]


def _near(one, other, window):
    return 1 <= max(one[0] - other[1], other[0] - one[1]) <= window
