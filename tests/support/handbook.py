"""A handbook of tariffs, and scripted models that write and answer questions on it."""

import json
import re

FEE = re.compile(r"The (\w+) tariff costs (\d+) crowns a month\.")
PADDING = "Invoices go out on the first working day, and list each line apart. " * 8


def name(number):
    """A word, since a question's figures would tell it from its near-duplicates."""
    return "t" + "".join(chr(97 + int(digit)) for digit in f"{number:05}")


def fee(tariff):
    return 1000 + 7 * int("".join(str(ord(letter) - 97) for letter in tariff[1:]))


def write_handbook(folder, documents, tariffs=4):
    """Each tariff fills one passage."""
    folder.mkdir(parents=True)
    for number in range(documents):
        names = [name(number * tariffs + each) for each in range(tariffs)]
        parts = [f"## Tariff {each}\n\nThe {each} tariff costs {fee(each)} crowns a month. {PADDING}" for each in names]
        (folder / f"part{number}.md").write_text("\n\n".join(parts), encoding="utf-8")
    return folder


def item(question, answer, *quotes, choices=(), program=""):
    """A writer's reply."""
    evidence = "".join(f"<quote>{quote}</quote>" for quote in quotes)
    listed = "".join(f"<choice>{choice}</choice>" for choice in choices)
    reply = f"<question>{question}</question>\n<answer>{answer}</answer>\n<evidence>{evidence}</evidence>"
    return reply + f"\n<choices>{listed}</choices>" * bool(choices) + f"\n<program>{program}</program>" * bool(program)


def total(found):
    """A sound item on the cost of these matches of FEE."""
    question = f"What does a month of {' and '.join(each[1] for each in found)} cost, in crowns?"
    return item(question, sum(int(each[2]) for each in found), *(each[0] for each in found))


def reply(messages, most=9):
    """Plans, writes and answers. It writes a look-up first, and then a sum. It can add up `most` fees."""
    prompt, text = messages[0]["content"], messages[-1]["content"]
    if prompt.startswith("You are planning"):
        return json.dumps({"topics": [{"name": "fees", "share": "75%"}, {"name": "billing", "share": "25%"}]})
    if prompt.startswith("These passages"):
        return "<orders>none</orders>"
    if prompt.startswith("Write item"):
        return total(list(FEE.finditer(prompt))[: len(messages) // 2 + 1])
    asked = re.search(r"a month of ([\w ]+) cost", text)
    fees, names = dict(FEE.findall(text)), asked[1].split(" and ") if asked else []
    return f"\\boxed{{{sum(int(fees.get(each, 0)) for each in names[:most])}}}"
