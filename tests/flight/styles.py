"""Rewrites a standalone script to call its framework in the other way that it offers."""

import re

STREAMED = (
    (r'(ChatAnthropic\(|init_chat_model\("[^"]+", )', r"\1streaming=True, "),
    (r'(LLM\("[^"]+", )', r"\1stream=True, "),
    (r'((Anthropic|OpenAI)Config\("[^"]+")(?!, streaming)', r"\1, streaming=True"),
    (r"(reflect_on_tool_use=True,)\n", r"\1 model_client_stream=True,\n"),
    (r"(agent\.run\(\w+, session=session)\)", r"\1, stream=True).get_final_response()"),
    (r"(max_llm_calls=10)\)", r"\1, streaming_mode=StreamingMode.SSE)"),
    (r"from google.adk.apps import App", r"\g<0>\nfrom google.adk.agents.run_config import *"),
)
# Blocking for awaited and the reverse. A framework that is made only to be awaited streams instead.
OTHER_STYLE = {
    "langgraph-prebuilt": [(r"return agent\.invoke(.*)", r"return asyncio.run(agent.ainvoke\1)")],
    "langgraph-graph": [
        (r"return graph\.invoke(.*)", r"return asyncio.run(graph.ainvoke\1)"),
        (r"def call_model", "async def call_model"),
        (r"\n    reply = model\.invoke", "\n    reply = await model.ainvoke"),
    ],
    "crewai": [(r"agent\.kickoff(\([\w.]+\))", r"asyncio.run(agent.kickoff_async\1)")],
    "pydantic-ai": [
        (r"await agent\.run\(", "await asyncio.to_thread(agent.run_sync, "),
        (r"= agent\.run_sync(.*)", r"= asyncio.run(agent.run\1)"),
    ],
    "openai-agents": [
        (r"Runner\.run\(", "asyncio.to_thread(Runner.run_sync, "),
        # `run_sync` keeps a loop for each thread, and a client belongs to one loop.
        (r"RunConfig\(", r"\g<0>model_provider=OpenAIProvider(openai_client=AsyncOpenAI()), "),
        (r"\nimport sys", r"\g<0>\nfrom agents import OpenAIProvider"),
        (r"\nimport os", r"\g<0>\nfrom openai import AsyncOpenAI"),
        (
            r"\nasync def main.*",
            r"\g<0>\n    asyncio.get_running_loop().set_default_executor(T(1))",
        ),
        (r"\nPROMPT", r"\nfrom concurrent.futures import ThreadPoolExecutor as T\g<0>"),
        (r"partial\(Runner\.run,", "partial(asyncio.to_thread, Runner.run_sync,"),
    ],
    "google-adk": STREAMED,
    "strands": [(r"await agent\.invoke_async\(", "agent(")],
    "ms-agent-framework": STREAMED,
    "autogen": STREAMED,
    "ag2": STREAMED,
}


def rewritten(script, substitutions):
    for old, new in substitutions:
        script = re.sub(old, new, script)
    return script


def in_each_style(name, script):
    if name not in OTHER_STYLE:
        return [script]
    other = rewritten(script, OTHER_STYLE[name])
    assert other != script
    return [script, f"import asyncio\n{other}"]
