"""All of these dialogues are model-written."""

import pytest

from sparring.grading.dialogue import Turn, invented_detail, stopped_early
from sparring.grading.facts import states


def dialogue(*texts):
    return [Turn("agent" if number % 2 else "user", text) for number, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("heard", "said", "early"),
    [
        ("Shall I cancel it?", "Yes, thanks.", True),
        ("Shall I cancel it?", "Perfect, thanks!", True),
        ("Cancel it?", "Yes, thanks.", True),
        ("Please confirm (yes/no). Tell me if there is anything else to change.", "Yes.", True),
        ("Which order?", "It is W17, thanks.", True),
        ("确认吗\uff1f", "好的", True),
        ("Done. Anything else?", "Thanks. Also book me a class.", True),
        ("Done.", "Thanks. I'd also like a bread knife.", True),
        ("Shall I cancel it?", "", False),
        ("Can you confirm your id?", "", False),
        ("Shall I cancel it?", "No, please don't proceed.", False),
        ("Done. Would you like me to do anything else?", "Yes, thanks.", False),
        ("Done. If you need more help or want to order again, let me know!", "Okay.", False),
        ("Hecho. ¿Algo más?", "Gracias.", False),
        ("How can I help?", "OK.", False),
        ("How can I help?", "Yes, thanks.", False),
        ("I need your confirmation first.", "Yes.", True),
        ("I have reviewed the order. Cancel it for you?", "Yes.", True),
        ("Which colour?", "The blue one.", True),
        ("I have cancelled the first. Shall I go on with the second?", "Go ahead.", True),
        ("Done. Anything else?", "Please also change my address.", True),
        ("Done. Anything else?", "Now cancel order 12.", True),
        ("Done. Is there anything else I can do?", "Yes, that is all.", False),
        ("Your order has been cancelled.", "Yes, thank you. Please have a nice day.", False),
        ("Your order has been cancelled.", "I want this done soon. That's all I need for now.", False),
        ("I cannot do that.", "Okay. Please let me know if that changes.", False),
        ("I cannot do that. Would you like me to transfer you?", "", False),
        ("Shall I cancel it?", "No, never mind.", False),
        ("How can I help?", "", False),
        ("How can I help?", "Great, bye.", False),
        ("", "", False),
    ],
)
def test_a_stop_is_early_while_the_agent_has_something_to_act_on(heard, said, early):
    assert stopped_early(dialogue("Cancel my order.", heard, said)) == early


@pytest.mark.parametrize(
    ("texts", "used", "found"),
    [
        (["Cancel order W18."], "#W18", "#W18"),
        (["Cancel order 171."], 171, "171"),
        (["I am bo@example.com."], "bo@example.com", "bo@example.com"),
        (["Cancel order W17."], "W17", None),
        (["Cancel it."], "W18", None),
        (["Cancel it.", "Order W18?", "Yes, W18."], "W18", None),
        (["Send it to 7 Elm St."], "7 Elm St", None),
    ],
)
def test_a_detail_is_invented_if_only_the_user_brought_it_up(texts, used, found):
    assert invented_detail(dialogue(*texts), ["Cancel W17. You live at 7 Elm Street."], [{"value": used}]) == found


@pytest.mark.parametrize(
    ("text", "fact", "told"),
    [
        ("You get **$1,250.00**.", "1250", True),
        ("It has 64 GB.", "64GB", True),
        ("There are ten.", "10", True),
        ("It was REFUNDED.", "refund", True),
        ("Order #w-17 is on its way.", "W-17", True),
        ("退款是25元", "25", True),
        ("See you on September 10th.", "2025-09-10", True),
        ("It came on 6 May 2025.", "2025-05-06", True),
        ("It is due on 2025-06-13.", "June 13", True),
        ("Come at 9am.", "09:00", True),
        ("Come at 2:30 p.m.", "14:30", True),
        ("See you on September 10, 2024.", "2025-09-10", False),
        ("See you on September 1.", "2025-09-10", False),
        ("Come at 9 pm.", "09:00", False),
        ("Come at 9:00 pm.", "09:00", False),
        ("There are 100.", "10", False),
        ("It costs 10.50.", "10", False),
        ("Book B-10 is due on 2025-09-10.", "10", False),
        ("See A10.", "10", False),
        ("I will.", "IL", False),
    ],
)
def test_a_fact_is_told_by_its_value(text, fact, told):
    assert states(text, fact) == told
