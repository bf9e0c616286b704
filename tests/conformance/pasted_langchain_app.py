"""An ordinary `create_agent` app, run in the impl's environment beside a pasted `fixes.py`.

It reads cases as JSON, plays each under `invoke` and `ainvoke`, and prints what came of them.
"""

import asyncio
import json
import sys
import threading

import fixes
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolErrorMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START

CONFIG = {"configurable": {"thread_id": "1"}}
MIDDLEWARE = [
    ToolErrorMiddleware(lambda error, _: "The tool failed."),
    fixes.LimitTheTurn(3),
    fixes.AnswerAbandonedCalls(),
    fixes.RefuseBrokenReplies(),
    fixes.FitTheWindow(),
    fixes.KeepServerFields(),
    fixes.RestoreBlocks(),
]


def build(origin, name, case, refunds):
    def refund(order: str) -> str:
        """Refund an order."""
        refunds.append(order)
        if order == "broken":
            raise OSError
        return "Refunded."

    model = ChatOpenAI(
        model="stand-in",
        base_url=f"{origin}/v1",
        api_key="none",
        max_retries=0,
        streaming=case["stream"],
        **fixes.http_clients(fixes.content_deadline(0.5), fixes.RawReply.hook),
    )
    return create_agent(
        model, [refund], system_prompt=name, middleware=MIDDLEWARE, checkpointer=InMemorySaver()
    )


def say(agent, messages):
    with fixes.ThreadLocks(threading.Lock)("1"):
        try:
            return agent.invoke({"messages": messages}, CONFIG)["messages"][-1].text
        except Exception as error:
            if fixes.is_refusal(error):
                history = agent.get_state(CONFIG).values["messages"]
                agent.update_state(CONFIG, fixes.withdrawal(history), START)
            return f"raised: {error}"


async def asay(agent, messages):
    async with fixes.ThreadLocks(asyncio.Lock)("1"):
        try:
            return (await agent.ainvoke({"messages": messages}, CONFIG))["messages"][-1].text
        except Exception as error:
            if fixes.is_refusal(error):
                history = (await agent.aget_state(CONFIG)).values["messages"]
                await agent.aupdate_state(CONFIG, fixes.withdrawal(history), START)
            return f"raised: {error}"


def main(origin, cases):
    defined = {c for c in AgentMiddleware.__subclasses__() if c.__module__ == "fixes"}
    outcomes = {"unused": [c.__name__ for c in defined - set(map(type, MIDDLEWARE))]}
    with asyncio.Runner() as runner:
        styles = {"invoke": say, "ainvoke": lambda *given: runner.run(asay(*given))}
        for style, ask in styles.items():
            for name, case in cases.items():
                agent = build(origin, name, case, refunds := [])
                replies = [ask(agent, messages) for messages in case["turns"]]
                outcomes[f"{style} {name}"] = [replies[-1], len(refunds)]
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1], json.load(sys.stdin))
