"""A dispute that is small enough to work out on paper. Only A3 B3 suits both parties: 80 to Ana, and 70 to Ben."""


def party(name, scores, threshold):
    secrets = {"objective": f"SECRET aim of {name}.", "fallback": f"SECRET fallback of {name}."}
    return {"name": name, "scores": scores, "threshold": threshold, **secrets}


def van(**changes):
    return {
        "title": "A used van",
        "background": "The van broke down on the test drive.",
        "topics": [
            {"name": "Price", "options": ["Low", "Fair", "High"]},
            {"name": "Warranty", "options": ["None", "Short", "Long"]},
        ],
        "parties": [party("Ana", [[0, 40, 80], [20, 10, 0]], 70), party("Ben", [[30, 15, 0], [0, 25, 70]], 60)],
        **changes,
    }


def turn(position, signal="continue", speech="Hear me out."):
    return f"<private>SECRET plan</private><say>{speech}</say><position>{position}</position><signal>{signal}</signal>"
