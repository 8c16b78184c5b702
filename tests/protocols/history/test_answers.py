import pytest

from sparring.protocols.history.samples import same_answer

FORMS = {
    "olive oil, 1250": "product, margin",
    "-12": "net change",
    "12": "net change",
    "lower, 14": "higher or lower, difference",
    "#28, 26": "#record, quantity",
    "3, 450": "day number, free stock",
    "3, 8": "sum of rises, sum of falls",
    "honey, Luigi's, 5": "first product, second product, gap",
    "paid, 5": "status, balance",
    "Mr Gallagher, 7": "patient, doses",
    "Café Juno, 7": "customer, on-call load",
}
RIGHT = {
    "olive oil, 1250": [
        *("Olive Oil,1250", "olive oil; 1,250 cases", r"\text{olive oil},\ 1{,}250", "olive oil by +1250.0"),
        *("(olive oil, $1250)", "product: olive oil, margin: 1250", "olive oil - 1250", "**olive oil**, 1250."),
        *("Answer: olive oil, 1250", "('olive oil', 1250)", "olive oil\u20141250", "olive oil with a margin of 1250"),
        *("olive oil, 1250 (cases)", "olive_oil 1 250"),
    ],
    "-12": ["-12", "\u221212 cases", "net change = -12", "-$12", "$-12$"],
    "12": ["+12", "12 cases", " 12 ", r"\pounds 12", r"\text{\pounds}12", "12 quarters"],
    "Mr Gallagher, 7": ["Mr. Gallagher, 7", r"\text{Mr.\ Gallagher},\ 7", "Gallagher, 7"],
    "lower, 14": ["Lower by 14", "lower (14)", "higher or lower: lower, difference: 14"],
    "#28, 26": [r"\#28, 26", "28, 26", "record 28, 26 cases", "entry #28 with 26", "#record: 28, 26", "No. 28, 26"],
    "3, 450": ["day 3, 450", "3,450", "Day 3: 450 cases", "3rd, 450"],
    "3, 8": ["rises 3, falls 8", "3 and 8", "3 cases and 8 cases", r"3 \to 8", "sum_of_rises=3, sum_of_falls=8"],
    "Café Juno, 7": ["Cafe Juno, 7", "Café Juno, on-call load 7"],
    "honey, Luigi's, 5": ["honey > Luigi\u2019s, 5"],
}
WRONG = {
    "olive oil, 1250": [
        *("olive oil", "1250", "honey, 1250", "olive oil, 125", "olive oil, 12500", "olive oil, -1250"),
        *("olive oil, 1250.5", "olive oil, 1.250", "olive oil or honey, 1250", "not olive oil, 1250"),
        *("olive oil, 1250 or 1251", "olive oil, 1250 thousand", "olive oil, 1250k", "olive oil, 1250 honey"),
        *("olive oil, >1250", "olive oil, 1250 is wrong", "olive oil, 1250 twenty", "olive oil, 1, 250"),
    ],
    "-12": ["12", "+12", "--12", "-112"],
    "12": ["-12", "112", "0.12", "12%", "12 decrease", ">12", r"\sqrt{12}", "12^2", "net change - 12", "", "12, 13"],
    "lower, 14": ["higher, 14", "higher or lower, 14", "higher lower 14"],
    "#28, 26": ["#26, 28", "#2826", "#128, 26"],
    "3, 450": ["3450", "3.450", "450, 3"],
    "3, 8": ["falls 3, rises 8", "3 falls, 8 rises", "38", "3 or 8", "3-8", "3e8", "of " * 130],
    "honey, Luigi's, 5": ["Luigi's, honey, 5"],
    "Mr Gallagher, 7": ["Mrs. Gallagher, 7", "Mr., 7", "Mr. Gallagher, 7 million"],
    "paid, 5": ["partly paid, 5", "unpaid, 5"],
}


def marked(given, answer, setting=""):
    opening = f"{setting}Opening position\nProducts:\n- olive oil: free stock = 1\n- honey: free stock = 2"
    question = f"Which?\nEnd your reply with the answer in the form \\boxed{{{FORMS[answer]}}}, with numbers in digits."
    return same_answer(given, answer, [{"role": "system", "content": opening}, {"role": "user", "content": question}])


@pytest.mark.parametrize("answer", RIGHT)
def test_any_spelling_of_the_right_value_passes(answer):
    assert [given for given in RIGHT[answer] if not marked(given, answer)] == []


@pytest.mark.parametrize("answer", WRONG)
def test_no_other_value_passes(answer):
    assert [given for given in WRONG[answer] if marked(given, answer)] == []


def test_a_suffix_that_the_opening_counts_in_is_a_unit():
    setting = "Every sum is in thousands, so £40k is the figure 40. "
    assert [marked(given, "12", setting) for given in ("£12k", "12", "£12m", "£13k")] == [True, True, False, False]


def test_a_scale_that_the_opening_counts_in_is_a_unit():
    setting = "Cells are counted in millions. "
    assert [marked(given, "12", setting) for given in ("12 million", "12", "12 billion")] == [True, True, False]
    assert not marked("12 million", "12")
