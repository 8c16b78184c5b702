"""The units that an answer may carry, each under one name however it is spelled. Units are never converted."""

import re

# Each unit is its symbol, then its other spellings. Those that take a metric prefix end in a star.
_DIMENSIONS = {
    "length": "m metre meter *, inch in inches, ft foot feet, yd yard, mile mi, AU",
    "mass": "g gram gramme *, lb, oz ounce, tonne, ton, amu",
    "time": "s second sec *, min minute, h hour hr, day, week, month, year yr",
    "volume": "L l litre liter *, gal gallon, cc",
    "angle": "° degree deg, rad radian",
    "temperature": "K kelvin, °C celsius centigrade, °F fahrenheit",
    "energy": "J joule *, eV electronvolt *, cal calorie *, Wh *",
    "force": "N newton *",
    "pressure": "Pa pascal *, atm atmosphere, mmHg, psi, bar, torr",
    "power": "W watt *",
    "voltage": "V volt *",
    "current": "A amp ampere *",
    "charge": "C coulomb *",
    "capacitance": "F farad *",
    "resistance": "Ω ohm *",
    "frequency": "Hz hertz *, rpm, bpm",
    "amount": "mol mole *",
    "concentration": "M molar *, ppm",
    "magnetic field": "T tesla",
    "loudness": "dB decibel",
    "data": "B byte *, bit",
    "dollars": "$ dollar USD, ¢ cent, nickel, dime, quarter",
    "pounds": "£ GBP sterling, pound",
    "euros": "€ euro EUR",
    "yen": "¥ yen JPY",
    "rupees": "₹ rupee INR Rs",
    "percent": "% percent",
}
_PREFIXES = {"n": "nano", "μ": "micro", "m": "milli", "c": "centi", "d": "deci", "k": "kilo", "M": "mega", "G": "giga"}
CURRENCIES = "$£€¥₹"
# What a spelling may stand for, where the other answer is more exact.
_VAGUE = {"pound": ("£", "lb"), "°": ("°C", "°F"), "C": ("°C",), "F": ("°F",)}
_REWORDED = (
    (
        r"(?i)(?:°|\bdeg(?:rees?)?\b) ?(c\b|f\b|(?=celsius|centigrade|fahrenheit))",
        lambda m: m[1] and f" °{m[1].upper()}",
    ),
    (r"(?i)\b(?:per ?cent(?:age(?: points?)?)?|pct)\b", "%"),
    (r"\bmph\b", "mile/h"),
    (r"\bkph\b", "km/h"),
    (r"\bpounds? (?=sterling)", ""),
)
_TERM = re.compile(
    r"(?P<per>/ ?|\bper )?(?P<before>\b(?:square|sq|cubic|cu)\b\.?[ -])?"
    r"(?P<word>°[CF]\b|[°%¢$£€¥₹]|[^\W\d_]+(?:'[a-z]+)?)(?:\^(?P<power>-?\d)(?!\d)| (?P<after>squared|cubed)\b)?"
)
Measure = tuple[str, int]  # a unit and its power


def _table() -> dict[str, tuple[str, str]]:
    """Each spelling's unit and dimension."""
    table = {"KB": ("kB", "data"), "TB": ("TB", "data"), "terabyte": ("TB", "data")}
    for dimension, units in _DIMENSIONS.items():
        for unit in units.split(", "):
            spellings = unit.removesuffix(" *").split()
            for letter, prefix in {"": "", **(_PREFIXES if unit.endswith("*") else {})}.items():
                for spelling in spellings:
                    written = (prefix if len(spelling) > 3 or spelling in ("ohm", "amp") else letter) + spelling
                    table[written] = letter + spellings[0], dimension
    return table


_UNITS = _table()


def unit_of(word: str) -> tuple[str, str] | None:
    """The unit that a word spells, and its dimension. Case counts where it tells two units apart, as in mW and MW."""
    loose = (word.lower(), word.lower().removesuffix("s") if len(word) > 2 else "", word.upper() * (len(word) > 2))
    return next((_UNITS[each] for each in (word, *(loose if word[1:] else ())) if each in _UNITS), None)


def read_units(text: str) -> tuple[frozenset[Measure], list[str], str]:
    """The units in a text, such as `km per hour`; its other words; and what is neither."""
    for pattern, spelling in _REWORDED:
        text = re.sub(pattern, spelling, text)
    measures, words = set(), []
    for term in _TERM.finditer(text):
        raised = term["before"] or term["after"]
        exponent = int(term["power"] or (raised and (2 if raised[0] == "s" else 3)) or 1)
        preposition = term["word"] == "in" and exponent == 1 and re.match(r" \w", text[term.end() : term.end() + 2])
        if (unit := unit_of(term["word"])) and not preposition:
            measures.add((unit[0], -exponent if term["per"] else exponent))
        else:
            # A power or a slash must not be lost, as it would be in 2abc^2 and 2/abc.
            is_algebra = (term["power"] or "/" in term[0]) and len(term["word"]) < 4
            words += list(term["word"]) if is_algebra else [term["word"]]
    return frozenset(measures), words, _TERM.sub("", text)


def agree(first: frozenset[Measure], second: frozenset[Measure]) -> bool:
    """Whether two answers have the same units. `$5 an hour` agrees with `$5`, but `5 m/s` does not with `5 m`."""

    def resolved(own: frozenset[Measure], other: frozenset[Measure]) -> set[Measure]:
        return {(next((each for each in _VAGUE.get(u, ()) if (each, n) in other), u), n) for u, n in own}

    short, long = sorted((resolved(first, second), resolved(second, first)), key=len)
    return short == long or (short < long and all(unit in CURRENCIES for unit, _ in short))


def conflicts(measures: frozenset[Measure], asked: set[str]) -> bool:
    """Whether an answer is in another unit than one of those asked for, such as grams for milligrams."""
    if len(measures) != 1:
        return False
    ((unit, power),) = measures
    rivals = {each for each in asked if power > 0 and _UNITS[each][1] == _UNITS[unit][1]}
    return bool(rivals) and unit not in rivals and not rivals & {*_VAGUE.get(unit, ()), "pound"}
