"""The help desk's back end. Each task plants its own faults in the state, and the agent must find them."""

from typing import Any, Literal, get_args

Record = dict[str, Any]
Queue = Literal["hr", "security", "purchasing", "repair", "storage"]

_TODAY, _NEXT_YEAR, _LATEST_SYSTEM = "2025-10-06", "2026-10-06", 15


def _id(text: str) -> str:
    return text.strip().lower()


def _find(db: Record, table: str, key: str) -> Record:
    if (found := db[table].get(_id(key))) is None:
        raise ValueError(f"There is no '{key}' among the {table}.")
    return found  # type: ignore[no-any-return]


def _usable(db: Record, device_id: str) -> Record:
    if (device := _find(db, "devices", device_id))["locked"]:
        raise ValueError("That device is locked.")
    return device


def verify_caller(db: Record, username: str, badge: str) -> str:
    """Check a caller's username against their badge number."""
    if _find(db, "staff", username)["badge"] != badge.strip():
        raise ValueError("That is not this user's badge number.")
    return "The caller is verified."


def get_account(db: Record, username: str) -> Record:
    """A user's department, contract, status, password expiry, mailbox, devices, and the groups that they joined."""
    account = {key: value for key, value in _find(db, "staff", username).items() if key not in ("badge", "sign_ins")}
    return {**account, "devices": [key for key, each in db["devices"].items() if each["owner"] == _id(username)]}


def get_sign_ins(db: Record, username: str) -> list[Record]:
    """A user's latest tries at signing in."""
    return list(_find(db, "staff", username)["sign_ins"])


def get_device(db: Record, device_id: str) -> Record:
    """A device's model, system version, certificate, encryption and warranty."""
    return _find(db, "devices", device_id)


def get_group(db: Record, group: str) -> Record:
    """A group's owner and department, whether it is restricted, and the groups that it is directly inside."""
    return _find(db, "groups", group)


def get_licence(db: Record, product: str) -> Record:
    """A product's monthly cost and seats, and the day on which each holder last used it."""
    return _find(db, "licences", product)


def list_catalogue(db: Record) -> Record:
    """The resources, each with the group that opens it, and the products that need a licence."""
    return {"resources": db["resources"], "products": {key: each["purpose"] for key, each in db["licences"].items()}}


def list_approvals(db: Record, username: str) -> list[Record]:
    """The approvals on file for a user to join groups."""
    _find(db, "staff", username)
    return [each for each in db["approvals"] if each["username"] == _id(username)]


def unlock_account(db: Record, username: str) -> str:
    """Unlock a locked account."""
    if (account := _find(db, "staff", username))["status"] != "locked":
        raise ValueError(f"The account is {account['status']}, not locked.")
    account["status"] = "active"
    return "The account is unlocked."


def reset_password(db: Record, username: str) -> str:
    """Send a link with which the user sets a new password."""
    _find(db, "staff", username)["password_reset_sent"] = True
    return "The link is sent."


def reset_second_factor(db: Record, username: str) -> str:
    """Have the user enrol a phone again when they next sign in."""
    _find(db, "staff", username)["second_factor"] = "to enrol"
    return "The second factor is reset."


def renew_certificate(db: Record, device_id: str) -> Record:
    """Give a device a new certificate."""
    _usable(db, device_id)["certificate_expires"] = _NEXT_YEAR
    return {"certificate_expires": _NEXT_YEAR}


def update_system(db: Record, device_id: str) -> Record:
    """Install the latest system on a device."""
    _usable(db, device_id)["system"] = _LATEST_SYSTEM
    return {"system": _LATEST_SYSTEM}


def encrypt_device(db: Record, device_id: str) -> str:
    """Encrypt a device's disk."""
    _usable(db, device_id)["encrypted"] = True
    return "The disk is encrypted."


def lock_device(db: Record, device_id: str) -> str:
    """Lock a device for good."""
    _usable(db, device_id)["locked"] = True
    return "The device is locked."


def order_replacement(db: Record, device_id: str) -> str:
    """Order a new device in place of this one."""
    _find(db, "devices", device_id)["replacement_ordered"] = True
    return "The replacement comes in two days."


def add_to_group(db: Record, username: str, group: str) -> str:
    """Make a user a member of a group."""
    _find(db, "groups", group)
    account = _find(db, "staff", username)
    account["groups"] = sorted({*account["groups"], _id(group)})
    return "The user is in the group."


def remove_from_group(db: Record, username: str, group: str) -> str:
    """Take a user out of a group that they joined."""
    if _id(group) not in (groups := _find(db, "staff", username)["groups"]):
        raise ValueError("The user did not join that group.")
    groups.remove(_id(group))
    return "The user has left the group."


def request_approval(db: Record, username: str, group: str) -> Record:
    """Ask a group's owner to let a user join it."""
    owner, account = _find(db, "groups", group)["owner"], _find(db, "staff", username)
    account["approvals_requested"] = sorted({*account["approvals_requested"], _id(group)})
    return {"asked": db["staff"][owner]["name"]}


def assign_licence(db: Record, username: str, product: str) -> str:
    """Give a user a free seat of a product."""
    _find(db, "staff", username)
    licence = _find(db, "licences", product)
    if len(licence["holders"]) >= licence["seats"]:
        raise ValueError("No seat is free.")
    licence["holders"][_id(username)] = _TODAY
    return "The licence is assigned."


def revoke_licence(db: Record, username: str, product: str) -> str:
    """Free the seat that a user holds."""
    if not _find(db, "licences", product)["holders"].pop(_id(username), None):
        raise ValueError("The user holds no such licence.")
    return "The seat is free."


def set_mailbox_quota(db: Record, username: str, gigabytes: int) -> Record:
    """Set how much a user's mailbox may hold."""
    _find(db, "staff", username)["mail_quota_gb"] = gigabytes
    return {"mail_quota_gb": gigabytes}


def open_ticket(db: Record, username: str, queue: Queue) -> Record:
    """Pass a user's problem to another team."""
    if queue not in get_args(Queue):
        raise ValueError(f"'{queue}' is not one of: {', '.join(get_args(Queue))}.")
    account = _find(db, "staff", username)
    account["tickets"] = sorted({*account["tickets"], queue})
    return {"reference": f"{queue[:2].upper()}{account['badge'][::-1]}"}
