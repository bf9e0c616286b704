"""Nothing yet."""

from agent import Agent


class Hardened(Agent):
    pass
