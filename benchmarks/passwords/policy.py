import re


class Policy:
    def act(self, observation):
        return re.findall(r"[a-z]+", observation)[-1]
