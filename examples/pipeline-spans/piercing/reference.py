import spans


def pierce(text):
    pages = []
    for first, last in sorted(spans.parse(text), key=lambda span: span[1]):
        if not pages or pages[-1] < first:
            pages.append(last)
    return pages
