"""The practice games. Each game and each file in players/ runs in the sandbox, on the standard library alone."""

from sparring.content.games.catalogue import GAMES, HARD, PUBLISHED, SIZES, Size, game, random_policy

__all__ = ["GAMES", "HARD", "PUBLISHED", "SIZES", "Size", "game", "random_policy"]
