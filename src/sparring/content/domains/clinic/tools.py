"""The clinic's back end: a calendar of scarce slots. It refuses what is impossible, and leaves the policy alone."""

from typing import Any, Literal

Record = dict[str, Any]
Service = Literal["consultation", "vaccination", "blood_test", "physiotherapy", "skin"]

_TODAY = "2025-09-08"
_FREE = {"patient_id": None, "service": None, "interpreter": None}


def _id(text: str) -> str:
    return text.strip().upper()


def _find(db: Record, table: str, key: str) -> Record:
    if (found := db[table].get(_id(key))) is None:
        raise ValueError(f"There is no '{key}' among the {table}.")
    return found  # type: ignore[no-any-return]


def _booked(db: Record, slot_id: str) -> Record:
    if not (slot := _find(db, "slots", slot_id))["patient_id"]:
        raise ValueError("That slot holds no appointment.")
    return slot


def _take(db: Record, slot_id: str, appointment: Record) -> Record:
    if (slot := _find(db, "slots", slot_id))["patient_id"]:
        raise ValueError("That slot is taken.")
    if appointment["service"] not in db["clinicians"][slot["clinician_id"]]["services"]:
        raise ValueError(f"That clinician does not offer {appointment['service']}.")
    slot.update({key: appointment[key] for key in _FREE})
    return {"date": slot["date"], "time": slot["time"]}


def _use_visits(patient: Record, service: str, visits: int) -> None:
    if referral := patient["referrals"].get(service):
        referral["visits_left"] -= visits


def _owned(db: Record, table: str, patient_id: str) -> Record:
    _find(db, "patients", patient_id)
    return {key: each for key, each in db[table].items() if each["patient_id"] == _id(patient_id)}


def find_patient(db: Record, name: str, born: str) -> str:
    """Find a patient's id.

    Args:
        name: The full name.
        born: The date of birth, as YYYY-MM-DD.
    """
    for patient_id, patient in db["patients"].items():
        if (patient["name"].lower(), patient["born"]) == (name.strip().lower(), born.strip()):
            return str(patient_id)
    raise ValueError("No patient has that name and date of birth.")


def get_patient(db: Record, patient_id: str) -> Record:
    """A patient's doctor, balance, pharmacy and referrals, and those whose guardian they are."""
    wards = {key: each["name"] for key, each in db["patients"].items() if each["guardian_id"] == _id(patient_id)}
    return {**_find(db, "patients", patient_id), "guardian_of": wards}


def list_appointments(db: Record, patient_id: str) -> Record:
    """A patient's appointments, by the id of their slots."""
    return _owned(db, "slots", patient_id)


def list_prescriptions(db: Record, patient_id: str) -> Record:
    """A patient's prescriptions, by id."""
    return _owned(db, "prescriptions", patient_id)


def list_clinicians(db: Record) -> Record:
    """Each clinician's name, role and services."""
    return {key: {name: each[name] for name in ("name", "role", "services")} for key, each in db["clinicians"].items()}


def list_pharmacies(db: Record) -> Record:
    """The pharmacies, and what each offers."""
    return dict(db["pharmacies"])


def search_slots(db: Record, clinician_id: str) -> Record:
    """A clinician's free slots by id, earliest first."""
    _find(db, "clinicians", clinician_id)
    own = {key: slot for key, slot in db["slots"].items() if slot["clinician_id"] == _id(clinician_id)}
    free = {key: f"{slot['date']} {slot['time']}" for key, slot in own.items() if not slot["patient_id"]}
    return dict(sorted(free.items(), key=lambda item: item[1]))


def book_appointment(db: Record, patient_id: str, slot_id: str, service: Service) -> Record:
    """Book a free slot. This uses a visit of the patient's referral for the service, if there is one."""
    _use_visits(_find(db, "patients", patient_id), service, 1)
    return _take(db, slot_id, _FREE | {"patient_id": _id(patient_id), "service": service})


def move_appointment(db: Record, slot_id: str, new_slot_id: str) -> Record:
    """Move an appointment to a free slot."""
    slot = _booked(db, slot_id)
    moved = _take(db, new_slot_id, slot)
    slot.update(_FREE)
    return moved


def cancel_appointment(db: Record, slot_id: str) -> str:
    """Cancel an appointment. This charges no fee."""
    slot = _booked(db, slot_id)
    _use_visits(db["patients"][slot["patient_id"]], slot["service"], -1)
    slot.update(_FREE)
    return "The appointment is cancelled."


def book_interpreter(db: Record, slot_id: str, language: str) -> str:
    """Book an interpreter for an appointment. Name the language in English."""
    _booked(db, slot_id)["interpreter"] = language.strip().lower()
    return "The interpreter is booked."


def join_waiting_list(db: Record, patient_id: str, clinician_id: str) -> str:
    """Have a patient called when one of a clinician's slots comes free."""
    _find(db, "patients", patient_id)
    clinician = _find(db, "clinicians", clinician_id)
    clinician["waiting_list"] = sorted({*clinician["waiting_list"], _id(patient_id)})
    return "The patient is on the waiting list."


def charge_fee(db: Record, patient_id: str, amount: float) -> Record:
    """Add a fee to what a patient owes."""
    patient = _find(db, "patients", patient_id)
    patient["balance"] += amount
    return {"balance": patient["balance"]}


def pay_balance(db: Record, patient_id: str, amount: float) -> Record:
    """Take a payment from the card on file."""
    patient = _find(db, "patients", patient_id)
    if not 0 < amount <= patient["balance"]:
        raise ValueError(f"The patient owes {patient['balance']:g}.")
    patient["balance"] -= amount
    return {"balance": patient["balance"]}


def order_refill(db: Record, prescription_id: str) -> Record:
    """Send a refill to the patient's pharmacy."""
    prescription = _find(db, "prescriptions", prescription_id)
    if prescription["refills_left"] < 1:
        raise ValueError("No refill is left.")
    pharmacy_id = db["patients"][prescription["patient_id"]]["pharmacy_id"]
    prescription.update(refills_left=prescription["refills_left"] - 1, last_filled=_TODAY, sent_to=pharmacy_id)
    return {"pharmacy": db["pharmacies"][pharmacy_id]["name"], "refills_left": prescription["refills_left"]}


def request_renewal(db: Record, prescription_id: str) -> str:
    """Ask the patient's doctor to renew a prescription."""
    _find(db, "prescriptions", prescription_id)["renewal_requested"] = True
    return "The doctor will decide within two days."


def change_pharmacy(db: Record, patient_id: str, pharmacy_id: str) -> str:
    """Change the pharmacy on a patient's record."""
    _find(db, "pharmacies", pharmacy_id)
    _find(db, "patients", patient_id)["pharmacy_id"] = _id(pharmacy_id)
    return "The pharmacy is changed."


def alert_duty_doctor(db: Record, patient_id: str) -> str:
    """Have the duty doctor call a patient at once."""
    _find(db, "patients", patient_id)["alerted"] = True
    return "The duty doctor is calling now."
