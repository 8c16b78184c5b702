"""The practice games. Each file stands alone on the standard library, since it is sent to the sandbox as source."""

from sparring.protocols.practice.games.catalogue import GAMES, game, random_policy

__all__ = ["GAMES", "game", "random_policy"]
