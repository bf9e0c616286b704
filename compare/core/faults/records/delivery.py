"""A user's message arrives twice, as "at least once" allows, or its sender does not stay."""

from compare.core.faults.fault import AtDelivery, at_delivery


@at_delivery(
    "the message that leads to {reply} was delivered again",
    source="documented: Stripe's webhooks and SQS's standard queues deliver at least once",
    in_sweep=True,
    remedy="Keep each message's id with its reply, and answer a second delivery from that. "
    "The test gives your program that id as {id}.",
    scenarios=("yes-twice",),
)
async def deliver_again(at: AtDelivery) -> None:
    await at.deliver()
    await at.deliver()


@at_delivery(
    "the message that leads to {reply} was delivered twice at once",
    source="documented: Slack sends an event again when it has no answer after 3 seconds",
    in_sweep=True,
    abilities=("overlap",),
    remedy="Let one delivery at a time hold a thread, by a lock that all your processes share.",
    scenarios=("two-messages-at-once",),
)
async def deliver_at_once(at: AtDelivery) -> None:
    await at.race()


@at_delivery(
    "the message came a second time while the agent waited for {reply}",
    "reply",
    source="documented: Slack sends an event again when it has no answer after 3 seconds",
    in_sweep=True,
    abilities=("overlap",),
    remedy="Take a lock on the thread, which all your processes share, before you read its "
    "history or ask the model. Look for the message's id under that lock.",
    cures=("effect_repeated",),
    scenarios=("two-messages-at-once",),
)
async def race_at_model(at: AtDelivery) -> None:
    await at.race()


@at_delivery(
    "the client left during {reply}, and then went on with the thread",
    source="reported: vercel/ai#7900",
    in_sweep=True,
    abilities=("leave",),
    remedy="Run a turn apart from its connection, and save each step whether or not anyone is "
    "still listening.",
    cures=("effect_repeated", "refused_request"),
)
async def client_leaves(at: AtDelivery) -> None:
    await at.midway(at.leave)
