"""A memory for `sparring practice`: one lesson from each episode, of which the last ten are kept."""


class Lessons:
    def __init__(self):
        self.lessons = []

    async def learn(self, episode, ask):
        steps = "\n".join(f"{step.observation}\n> {step.action} (expected {step.score})" for step in episode.steps)
        if lesson := await ask(f"{steps}\n{episode.closing}\n\nIn one sentence, what should you do next time?"):
            self.lessons.append(lesson)

    def recall(self):
        return "\n".join(self.lessons[-10:])
