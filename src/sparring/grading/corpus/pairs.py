"""Takes a subject and an object from an English sentence, by rules. Where it finds none, it says so."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator

from sparring.grading.corpus import english
from sparring.grading.corpus.phrases import Phrase, phrases
from sparring.grading.corpus.sentences import sentences
from sparring.grading.corpus.tokens import tokens
from sparring.text import shorten

Pair = tuple[str, str]
Extractor = Callable[[str], Pair | None]

_LONGEST_SENTENCE = 1000
_LONGEST_ANSWER = 8
_COMMA, _POSSESSIVE = Phrase("mark", ","), Phrase("mark", "'s")
_HEDGE = re.compile(
    r"^.{0,30}?\b(?:I|[Ww]e)\b\S* (?:\w+ ){0,2}(?:think|believe|know|recall|remember|sure|certain)(?: that)?\b,?"
    r"|^It is \w+ that\b|^[\w *]{1,20}:(?!\d)"
)
_CLEFT = re.compile(r"^It (?:is|was) ([A-Z][^,]{0,60}?) who\b")
_ASKS = re.compile(r"[?\uff1f][\W_]*$")
_FINITE = frozenset({"is", "are", "was", "were", "has", "had"})
_WRAPPING = re.compile(r"[()\[\]\"\u201c\u201d*_]")
_PUNCTUATION = re.compile(r"(?:[^\w\\]|_)+")
_RUN = re.compile(r"(\W|_)(?:\W|_){8,}")
# What leads into a statement that stands inside another sentence, as in "Who knew that Lima is in Chile?"
_EMBEDS = re.compile(r"\b(?:that|because|knows?|knew|agree|says?|said|told you)[,:]? (?=(?:[Tt]he )?[A-Z])")
_MOST_EMBEDDED = 3
_OPENS_CLAUSE = english.PREPOSITIONS | english.CONJUNCTIONS - {"and", "but", "or"}
_OPENS_OBJECT = english.ARTICLES | english.POSSESSIVES
_MATHEMATICS = re.compile(r"[=^\\{}]")


def sentence_pair(sentence: str) -> Pair | None:
    """What a statement is about, and the first thing that it says of it. Questions and pronouns give no pair.

    A sentence that gives none as it stands is read again in plainer forms, so that its form hides no claim.
    """
    sentence = _RUN.sub(r"\1 ", sentence)[:_LONGEST_SENTENCE]
    return next(filter(None, map(_pair, _readings(sentence))), None)


def _readings(sentence: str) -> Iterator[str]:
    """The statement, then without brackets and quotes, then as bare words, then each statement that it holds."""
    embedded = [sentence[found.end() :] for found in itertools.islice(_EMBEDS.finditer(sentence), _MOST_EMBEDDED)]
    if _is_question(sentence):
        plainer = embedded
    else:
        yield from dict.fromkeys([sentence, _WRAPPING.sub(" ", sentence).strip()])
        words = _PUNCTUATION.sub(" ", sentence.title() if sentence.isupper() else sentence).split()
        plainer = [" ".join(word.lower() if is_link(word) else word for word in words), *embedded]
    yield from (reading for reading in plainer if _is_plain_statement(phrases(reading)))


def is_link(word: str) -> bool:
    """Whether a word is a verb or a function word, however it is capitalised."""
    return word.lower() in english.FUNCTION_WORDS or is_verb(Phrase("word", word))


def has_verb(clause: str) -> bool:
    return any(map(is_verb, phrases(clause[:_LONGEST_SENTENCE])))


def opens_with_name(clause: str) -> bool:
    return _name_place(phrases(_WRAPPING.sub(" ", clause[:_LONGEST_SENTENCE]))) is not None


def _name_place(clause: list[Phrase]) -> int | None:
    """Where the name stands that opens a clause, after any article."""
    place = int(bool(clause) and clause[0].word in english.ARTICLES)
    named = _names(clause[place : place + 1])
    return place if named and named[0].split()[0].lower() not in english.LABELS | english.STAND_INS else None


def _is_plain_statement(clause: list[Phrase]) -> bool:
    """Without its marks, only a name and then a verb is surely a statement. "Step 1: it is cold" is none."""
    place = _name_place(clause)
    return place is not None and any(map(is_verb, clause[place + 1 : place + 2]))


def _is_question(sentence: str) -> bool:
    """The order of the words decides. A statement that ends in a question mark is still a statement."""
    if not _ASKS.search(sentence):
        return False
    clause = _without_lead(phrases(_HEDGE.sub("", sentence)))[1]
    words = [each.text.lower() for each in clause]
    if not words or words[0] in english.QUESTION_WORDS:
        return True
    # "Mozart was born in which city?" leaves its object open. "Mozart was born in Lima, but why?" does not.
    asking = next((place for place, word in enumerate(words) if word in english.QUESTION_WORDS), 0)
    if asking and (words[asking - 1] in english.PREPOSITIONS or is_verb(clause[asking - 1])):
        return len(_names(clause[:asking])) < 2 or words[0] in english.AUXILIARIES | english.PREPOSITIONS
    # "Will Smith was born in Lima?" has a verb of its own.
    named = words[0] in ("will", "may", "can") and not _FINITE.isdisjoint(words[2:3])
    return words[0] in english.AUXILIARIES and not named


def _pair(sentence: str) -> Pair | None:
    lead, clause = _without_lead(phrases(_CLEFT.sub(r"\1", _HEDGE.sub("", sentence))))
    verb = _verb_place(clause)
    subject = _subject(clause[:verb]) if verb else None
    if verb is None or subject is None:
        return None
    predicate = [phrase for phrase in clause[verb:] if phrase.text != subject]
    found = _agent(predicate) or _named(predicate) or _figure(predicate) or _noun_phrase(predicate[1:]) or _figure(lead)
    return (subject, found) if found else None


def extracted(extractor: Extractor, sentence: str) -> Pair | None:
    """What a user's extractor finds. A triple or a bare name would otherwise pass for no pair, and score 0."""
    found: object = extractor(sentence)
    match found:
        case None:
            return None
        case (str() as subject, str() as object_):
            return subject, object_
    raise TypeError(f"an extractor must return two strings or None, not {shorten(repr(found), 60)}")


def question_pair(question: str, answer: str) -> Pair | None:
    """The longest name in a question, with its answer. An answer that is long, or a formula, gives no pair."""
    answer = answer.strip().rstrip(".")
    given = tokens(answer)
    if not 0 < len(given) <= _LONGEST_ANSWER or given[0] in ("yes", "no", "true", "false"):
        return None
    if _MATHEMATICS.search(answer):
        return None
    asked = [phrase for sentence in sentences(question) for phrase in phrases(sentence[:_LONGEST_SENTENCE])]
    names = [name for name in _names(asked) if len(name) > 1 and tokens(name) != given]
    said = phrases(answer)
    dated = any(phrase.text.lower() in english.MONTHS for phrase in said)
    answer = (_figure(said) if dated else None) or re.sub(r"(?i)^(?:the|an?) ", "", answer)
    return (max(reversed(names), key=lambda name: len(name.split())), answer) if names else None


def _without_lead(sentence: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """What comes before the main clause ("In 1969,", "However,", "Born in Ulm,"), and the rest."""
    start = 0
    while length := _lead_length(sentence[start:]):
        start += length
    return sentence[:start], sentence[start:]


def _lead_length(clause: list[Phrase]) -> int:
    if len(clause) < 3:
        return 0
    first, second = clause[:2]
    opener = first.text.lower()
    if first.kind == "mark" or first.word in english.ADVERBS | {"and", "but"} or (first.is_year and second == _COMMA):
        return 1
    if opener.endswith("ly") and second == _COMMA and clause[2].word not in english.ARTICLES | english.PRONOUNS:
        return 1
    participle = opener in english.IRREGULAR_VERBS or opener.endswith(("ed", "ing"))
    if first.word not in _OPENS_CLAUSE and not (participle and second.word in english.PREPOSITIONS | english.ARTICLES):
        return 0
    if first.word and second.kind == "number" and clause[2] != _COMMA and clause[2].text.lower() not in english.MONTHS:
        return 2
    return clause.index(_COMMA) + 1 if _COMMA in clause else 0


def is_verb(phrase: Phrase) -> bool:
    word = phrase.word
    stems = {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    past = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    return past or word in english.AUXILIARIES | english.IRREGULAR_VERBS or bool(stems & english.PRESENT_VERBS)


def _verb_place(clause: list[Phrase]) -> int | None:
    """The main verb. A word that is on no list is taken for it by what stands round it."""
    places = list(_verb_slots(clause))
    following = [*clause[1:], _COMMA]
    unlisted = [at for at in places if clause[at].word and clause[at].word not in english.FUNCTION_WORDS]
    certain = [at for at in places if is_verb(clause[at]) or (at in unlisted and following[at].word in _OPENS_OBJECT)]
    likely = [at for at in unlisted if clause[at].word.endswith("s") or following[at].kind in ("name", "number")]
    plural = clause and clause[0].kind == "name" and clause[0].text.endswith("s")
    return next(iter(certain or (unlisted if plural else likely)), None)


def _verb_slots(clause: list[Phrase]) -> Iterator[int]:
    """The places that are outside commas and follow something that can end a subject."""
    aside = False
    for place, (before, phrase) in enumerate(itertools.pairwise(clause), start=1):
        if phrase == _COMMA:
            aside = _COMMA in clause[place + 1 :] and not (aside and is_verb(clause[place + 1]))
        elif not (aside or before == _POSSESSIVE or before.word in english.DETERMINERS | english.PREPOSITIONS):
            yield place


def _subject(words: list[Phrase]) -> str | None:
    words = list(itertools.takewhile(lambda phrase: phrase != _COMMA and phrase.word != "and", words))
    if not words or (words[0].word in english.PRONOUNS and words[0].word != "one"):
        return None
    if names := _names(words):
        return names[-1] if words[-1].kind == "name" else names[0]
    if words[0].word in english.POSSESSIVES:
        return None
    links = [place for place, phrase in enumerate(words) if phrase.word in ("of", "for")]
    noun = _noun_phrase(words[links[-1] :] if links else words)
    return None if noun is None or noun.split()[-1] in english.STAND_INS else noun


def _names(words: Iterable[Phrase]) -> list[str]:
    return [phrase.text for phrase in words if phrase.kind == "name" and phrase.text.lower() not in english.MONTHS]


def _agent(predicate: list[Phrase]) -> str | None:
    """Who did it, in a passive."""
    for place, phrase in enumerate(predicate):
        if phrase.word == "by":
            return _named(predicate[place:])
    return None


def _named(predicate: list[Phrase]) -> str | None:
    """The first name, unless it is the unit of a number."""
    for before, phrase in itertools.pairwise(predicate):
        if before.word != "degrees" and _names([phrase]) and (before.kind != "number" or len(phrase.text) > 2):
            return phrase.text
    return None


def _figure(words: list[Phrase]) -> str | None:
    """The first year, or else the first number."""
    numbers = [phrase for phrase in words if phrase.kind == "number"]
    return max(numbers, key=lambda number: number.is_year).text if numbers else None


def _noun_phrase(words: list[Phrase]) -> str | None:
    """The first run of words that carry meaning."""

    def filler(phrase: Phrase) -> bool:
        return not phrase.word or phrase.word in english.FUNCTION_WORDS or phrase.word == "place"

    rest = itertools.dropwhile(lambda p: filler(p) or is_verb(p) or p.word.endswith("ly"), words)
    run = [phrase.text for phrase in itertools.takewhile(lambda p: not filler(p), rest)]
    return " ".join(run[-2:]) or None
