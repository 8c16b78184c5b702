def mark(arguments, output, expected):
    if not isinstance(output, list) or any(type(page) is not int for page in output):
        return 0, "That is not a list of pages."
    for first, last in expected["spans"]:
        if not any(first <= page <= last for page in output):
            return 0, f"No page lies in {first}-{last}."
    return expected["fewest"] / len(output), f"{len(output)} pages, where {expected['fewest']} would do."
