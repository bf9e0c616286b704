"""Pydantic AI's AG-UI endpoint, for `uvicorn endpoint:app`."""

import bank
from pydantic_ai import Agent, DeferredToolRequests, RunContext
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

agent = Agent("openai-chat:gpt-4o", deps_type=str, output_type=[str, DeferredToolRequests])


@agent.tool(requires_approval=True)
def issue_refund(context: RunContext[str], order: str) -> str:
    """Pay money back."""
    return bank.refund(context.deps, order)


async def run(request):
    user = (await request.json())["threadId"]
    return await AGUIAdapter.dispatch_request(request, agent=agent, deps=user)


app = Starlette(routes=[Route("/", run, methods=["POST"])])
