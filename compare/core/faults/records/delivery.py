"""A user's message arrives twice, as webhooks and queues that promise "at least once" send it."""

from compare.core.faults.fault import AtDelivery, at_delivery


@at_delivery(
    "the message that leads to {reply} was delivered again",
    in_sweep=True,
    remedy="Keep each message's id with its reply, and answer a second delivery from that.",
    scenarios=("yes-twice",),
)
async def deliver_again(at: AtDelivery) -> None:
    await at.deliver()
    await at.deliver()


@at_delivery(
    "the message that leads to {reply} was delivered twice at once",
    in_sweep=True,
    abilities=("overlap",),
    remedy="Let one delivery at a time hold a thread, by a lock that all your processes share.",
    scenarios=("two-messages-at-once",),
)
async def deliver_at_once(at: AtDelivery) -> None:
    await at.race()
