"""What the stock agent needs to hold in every scenario."""

from agent import Agent


class Hardened(Agent):
    pass
