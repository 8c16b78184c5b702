def parse(text):
    parts = [[int(page) for page in part.split("-")] for part in text.replace(" ", "").split(",") if part]
    return [[min(pages), max(pages)] for pages in parts]
