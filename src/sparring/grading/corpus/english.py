"""The closed classes of English words that the sentence splitter and the extractor go by."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TITLES = _set("mr mrs ms dr prof gen col capt lt sgt sen rep rev gov pres hon fr sir dame")
# A full stop after these never ends a sentence.
PREFIXES = TITLES - {"sir", "dame"} | _set("st mt ft vs v cf ca c approx e.g i.e")
# A full stop after these ends a sentence only before a word that usually opens one.
SUFFIXES = _set("jr sr inc ltd co corp bros etc al dept univ ave")
BEFORE_NUMBERS = _set("no vol fig p pp op ch b d r est jan feb mar apr jun jul aug sep sept oct nov dec")
MONTHS = _set("january february march april may june july august september october november december")

PARTICLES = _set("of van von der den de del della di da do dos du la le el al bin ibn ter y upon")
ARTICLES = _set("a an the")
PRONOUNS = _set(
    """i you he she it we they this that these those there here one someone something everyone everything nobody
    nothing who what which where why how let me him us them both neither none such"""
)
POSSESSIVES = _set("my your his her its our their")
DETERMINERS = ARTICLES | POSSESSIVES | _set("all some many most several each every any no another other few")
PREPOSITIONS = _set(
    """about above according across after against along alongside among around as at before behind below beneath beside
    between beyond by despite during for from in inside into like near of off on onto out outside over per since through
    throughout to toward towards under unlike until up upon via with within without"""
)
CONJUNCTIONS = _set(
    "and or but nor than although though having because if once unless when whenever whereas while whose whom"
)
ADVERBS = _set(
    """so then thus hence however therefore moreover meanwhile also today now later earlier first second third next
    finally actually indeed yes well okay ok wait hmm instead still yet already not never often always just only even
    very too again perhaps maybe soon together best more less almost alright oh nevertheless
    furthermore"""
)
AUXILIARIES = _set(
    "is are was were am be been being has have had does do did can could will would shall should may might must"
)
IRREGULAR_VERBS = _set(
    """became began born bore bought broke brought built came caught chose drew drove fell fled flew fought found gave
    got grew held kept knew known lay led left lost made met paid ran rose said sang sank sat saw sent set shot sold
    spent spoke stood struck taught thought told took went won wore wrote written"""
)
PRESENT_VERBS = _set(
    """appear become begin belong border boil carry cause come consist contain convert cover cross eat end equal feed
    flow form freeze give grow hold include lack lead lie live make mean measure melt need occur orbit own play
    produce reach remain require rise run serve sit speak stand surround take travel use weigh"""
)
ORDERS = _set(
    """answer assume calculate check compute consider convert count define describe determine estimate evaluate explain
    factor find give given identify imagine list name note prove recall remember simplify solve spell state suppose tell
    translate write"""
)
QUESTION_WORDS = _set("who whom whose what which where when why how")
# Before a colon, these name a part of a reply, and not what it is about.
LABELS = _set("reasoning explanation conclusion summary fact facts step final thought thoughts context source hint")
# "The novel was..." points back to an earlier sentence, as a pronoun does.
STAND_INS = _set(
    """answer question problem result novel book film movie album song series show play work author writer company
    firm city town country river team club band group man woman person war battle building name year date user
    latter former scholars historians sources people"""
)
FUNCTION_WORDS = PRONOUNS | DETERMINERS | PREPOSITIONS | CONJUNCTIONS | ADVERBS | AUXILIARIES
