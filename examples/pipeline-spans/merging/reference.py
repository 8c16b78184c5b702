import spans


def merge(text):
    merged = []
    for first, last in sorted(spans.parse(text)):
        if merged and first <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    return merged
