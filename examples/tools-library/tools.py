def get_member(db, member_id: str) -> dict:
    """A member's name, fine and books."""
    if member_id not in db["members"]:
        raise ValueError("There is no such member.")
    return db["members"][member_id]


def list_books(db) -> dict:
    """Every book, by its id."""
    return db["books"]


def lend(db, member_id: str, book_id: str) -> str:
    """Lend a book to a member.

    Args:
        book_id: Such as B-10.
    """
    if db["books"][book_id]["out"]:
        raise ValueError("That book is out.")
    db["books"][book_id]["out"] = True
    get_member(db, member_id)["books"].append(book_id)
    return "Lent."


def pay_fine(db, member_id: str, amount: float) -> dict:
    """Take a payment towards a member's fine."""
    member = get_member(db, member_id)
    member["fine"] -= amount
    return {"fine": member["fine"]}
