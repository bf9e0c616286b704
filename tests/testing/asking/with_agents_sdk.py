"""A refund that waits for an approval of the OpenAI Agents SDK."""

import asyncio

from agents import Agent, RunConfig, Runner, RunState, SQLiteSession, function_tool
from agents.models.openai_provider import OpenAIProvider
from openai import AsyncOpenAI
from serving import STATE, pay, serve


@function_tool(needs_approval=True)
def issue_refund(order: str, euros: int) -> str:
    """Pay money back."""
    return pay(order, euros)


agent = Agent(name="clerk", model="gpt-5", tools=[issue_refund])


async def answer(thread, text):
    given, paused = text, STATE / f"{thread}.paused"
    if paused.exists():
        given = await RunState.from_string(agent, paused.read_text())
        for call in given.get_interruptions():
            (given.approve if text == "yes" else given.reject)(call)
    elif text in ("yes", "no"):
        return "Nothing is waiting for an answer."
    async with AsyncOpenAI() as client:  # Each request has an event loop of its own.
        config = RunConfig(
            model_provider=OpenAIProvider(openai_client=client), tracing_disabled=True
        )
        session = SQLiteSession(thread, STATE / "threads.sqlite")
        result = await Runner.run(agent, given, session=session, run_config=config)
    if result.interruptions:
        paused.write_text(result.to_state().to_string())
        return f"Shall I run {result.interruptions[0].arguments}?"
    paused.unlink(missing_ok=True)
    return result.final_output


serve(lambda thread, text: asyncio.run(answer(thread, text)))
