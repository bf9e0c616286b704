"""Makes a recipe's two edits in each lesson script, as a reader would.

EDIT stands for the printed code of the first, and EDIT«x» for that code with x in its blank.
"""

import re
from typing import NamedTuple

from compare.core.system import paths


class Lesson(NamedTuple):
    place: str
    """A pattern for where the first edit goes."""
    edited: str
    over_mcp: str
    """Takes the place of the script's `answer`, with the tools of the server at URL."""
    injected: str = ""
    """A parameter that the framework fills in."""
    staging: tuple[tuple[str, str], ...] = ()


def last_in(keyword):
    """A list that ends a line, and may have one item on each line."""
    return rf"(?s)(\b{keyword}=\[.*?),?\s*\](,?\n)", r"\1, EDIT]\2"


def opening_with(line):
    return r'(    """Charge the passenger.*\n)', rf"\1    {line}\n"


TOOLS = r"(tools=\[get_booking, find_flights, .*\],)"
LESSONS = {
    "ag2": Lesson(
        r"(approval_required\(.*\))\]",
        r"\1, EDIT]",
        """
async def answer(thread, message):
    from ag2.tools import MCPServerConfig, MCPToolkit
    toolkit = MCPToolkit(MCPServerConfig(server_url=URL), middleware=[EDIT])
    await Agent("assistant", PROMPT, config=config, tools=[toolkit]).ask(message)
""",
        "context: __import__('ag2').Context",
    ),
    "autogen": Lesson(
        r"(StaticWorkbench\(.*\))",
        r"EDIT«\1»",
        """
async def answer(thread, message):
    from autogen_ext.tools.mcp import McpWorkbench, StreamableHttpServerParams
    async with EDIT«McpWorkbench(StreamableHttpServerParams(url=URL))» as bench:
        await AssistantAgent("a", client, workbench=bench, max_tool_iterations=9).run(task=message)
""",
        "cancellation_token: __import__('autogen_core').CancellationToken",
        # As the recipe's note says. This script asks inside its tool.
        ((r"not_done=\[", 'not_done=["The passenger", '),),
    ),
    "crewai": Lesson(
        r"tools=(\[get_booking, .*\]),",
        r"EDIT«\1»,",
        """
from crewai.mcp import MCPServerHTTP
def in_a_loop(tool):  # On Python 3.11, CrewAI's MCP client fails outside one, guard or none.
    async def call(**arguments):
        return tool.run(**arguments)
    return base_tool.Tool(name=tool.name, description="", args_schema=tool.args_schema, func=call)
served = dict(EDIT«agent.get_mcp_tools([MCPServerHTTP(url=URL)])»)["tools"]
agent.tools = [in_a_loop(tool) for tool in served]
""",
    ),
    "google-adk": Lesson(
        TOOLS,
        r"\1 EDIT,",
        """
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams
server = StreamableHTTPConnectionParams(url=URL)
agent.tools = [McpToolset(connection_params=server, require_confirmation=True)]
""",
        "tool_context",
    ),
    "langgraph-graph": Lesson(
        r"ToolNode\(tools",
        "ToolNode(tools, EDIT",
        """
async def answer(thread, message):
    from langchain.mcp import MCPAdapter
    global tools
    async with MCPAdapter(URL) as server:
        tools = await server.list_tools()
        graph = build().compile(checkpointer=MemorySaver())
        config = {"configurable": {"thread_id": thread}}
        state = await graph.ainvoke({"messages": [("user", message)]}, config)
        while "__interrupt__" in state:
            state = await graph.ainvoke(Command(resume=True), config)
""",
        "config: RunnableConfig",
        (opening_with('interrupt("from inside the tool")'),),
    ),
    "langgraph-prebuilt": Lesson(
        *last_in("middleware"),
        """
async def answer(thread, message):
    from langchain.mcp import MCPAdapter
    async with MCPAdapter(URL) as server:
        agent = create_agent(model, await server.list_tools(), middleware=[EDIT])
        await agent.ainvoke({"messages": [("user", message)]})
""",
        "config: RunnableConfig",
    ),
    "ms-agent-framework": Lesson(
        TOOLS,
        r"\1 EDIT,",
        """
async def answer(thread, message):
    from agent_framework import MCPStreamableHTTPTool
    async with MCPStreamableHTTPTool("desk", URL, load_prompts=False) as served:
        await Agent(client, tools=served, EDIT).run(message)
""",
        "context: __import__('agent_framework').FunctionInvocationContext",
    ),
    "native": Lesson(
        r"(beta_tool\(f\))",
        r"EDIT«\1»",
        """
async def answer(thread, message):
    from anthropic.lib.tools.mcp import async_mcp_tool
    from mcp import Client
    async with Client(URL) as desk:
        for listed in (await desk.list_tools()).tools:
            tools[listed.name] = EDIT«async_mcp_tool(listed, desk.session)»
        history = [{"role": "user", "content": message}]
        while (call := (await ask(history)).content[-1]).type == "tool_use":
            result = {"type": "tool_result", "tool_use_id": call.id}
            result["content"] = await tools[call.name].call(call.input)
            history.append({"role": "assistant", "content": [call]})
            history.append({"role": "user", "content": [result]})
""",
    ),
    "openai-agents": Lesson(
        r"agent = Agent",
        "agent = EDIT",
        """
async def answer(thread, message):
    from agents.mcp import MCPServerStreamableHttp
    errors = guard_pay_for_change_errors
    async with MCPServerStreamableHttp({"url": URL}, custom_data_extractor=errors) as server:
        await Runner.run(agent.clone(tools=[], mcp_servers=[server]), message, run_config=config)
""",
        "context: __import__('agents').RunContextWrapper",
    ),
    "pydantic-ai": Lesson(
        *last_in("capabilities"),
        """
async def answer(thread, message):
    from pydantic_ai.mcp import MCPToolset
    model = "anthropic:claude-haiku-4-5"
    await Agent(model, toolsets=[MCPToolset(URL)], capabilities=[EDIT]).run(message)
""",
        "context: RunContext",
        (
            (", requires_approval=True", ""),
            opening_with(
                "if not context.tool_call_approved: "
                "raise __import__('pydantic_ai').ApprovalRequired"
            ),
        ),
    ),
    "strands": Lesson(
        r"(    agent.add_hook\(gate\))",
        r"\1; EDIT",
        """
from strands.tools.mcp import MCPClient
get_booking, pay_for_change = MCPClient(url=URL).start().list_tools_sync()
""",
        "tool_context: __import__('strands').ToolContext",
        (
            (r"@tool(\ndef pay_for_change)", r"@tool(context=True)\1"),
            opening_with('tool_context.interrupt("inside", reason="from inside the tool")'),
        ),
    ),
}
LOST_REPLY = (
    r'(    print\(f"Charged USD.*\n)',
    r"\1    if flight == 'CM207': raise TimeoutError('the bank did not answer')\n",
)


def edits_of(code):
    """The code of the two edits that end a recipe, as formats with a field for each <blank>."""
    lines = code.replace("{", "{{").replace("}", "}}").splitlines()[-2:]
    return [re.sub(r"<[a-z][^<>]*>", "{}", line.split(": ", 1)[1]) for line in lines]


def replaced(script, pattern, by):
    script, found = re.subn(pattern, by, script, count=1)
    assert found, pattern
    return script


def pasted(name, code, url=None):
    """The script, with a tool that can lose its reply, and `in_request` for the second edit."""
    lesson, (register, request) = LESSONS[name], edits_of(code)
    script = (paths.FLIGHT_RECORDING.parent / f"{name.replace('-', '_')}_agent.py").read_text()
    script = replaced(script, lesson.place, lesson.edited)
    script = replaced(script, r"\nPROMPT = ", lambda found: f"\n{code}\n{found[0]}")
    injecting = ("def pay_for_change\\(", f"def pay_for_change({lesson.injected}, ")
    if "keyed=True" in code:
        script = replaced(script, *opening_with('print("Key", flight, once.key())'))
    for edit in (LOST_REPLY, *lesson.staging, *([injecting] if lesson.injected else [])):
        script = replaced(script, *edit)
    if "keyed=True" in code and name == "autogen":  # As the recipe's note says.
        script = replaced(script, "def pay_for_change", "async def pay_for_change")
    if url:
        script += lesson.over_mcp.replace("URL", repr(url))
    if "{}" in register:
        script = re.sub(r"EDIT«(.*?)»", lambda found: register.format(found[1]), script)
    return script.replace("EDIT", register.format("")) + (
        f"\ndef in_request(owner, id, run):\n    {request.format('owner', 'id')}\n        run()\n"
    )
