"""Makes a recipe's two edits in each lesson script, as a reader would.

EDIT stands for the printed code of the first, and EDIT«x» for that code with x in its blank.
"""

from typing import NamedTuple

from compare.lab.impls.lessons import edits_of, filled, lessons, replaced


class Lesson(NamedTuple):
    over_mcp: str = ""
    """Takes the place of the script's `answer`, with the tools of the server at URL."""
    injected: str = ""
    """A parameter that the framework fills in."""
    staging: tuple[tuple[str, str], ...] = ()


def opening_with(line):
    return r'(    """Charge the passenger.*\n)', rf"\1    {line}\n"


LESSONS = {
    "agno": Lesson(injected="run_context: RunContext"),
    "claude-agent-sdk": Lesson(),
    "llamaindex": Lesson(),
    "ag2": Lesson(
        """
async def answer(thread, message):
    from ag2.tools import MCPServerConfig, MCPToolkit
    toolkit = MCPToolkit(MCPServerConfig(server_url=URL), middleware=[EDIT])
    await Agent("assistant", PROMPT, config=config, tools=[toolkit]).ask(message)
""",
        "context: __import__('ag2').Context",
    ),
    "autogen": Lesson(
        """
async def answer(thread, message):
    from autogen_ext.tools.mcp import McpWorkbench, StreamableHttpServerParams
    async with EDIT«McpWorkbench(StreamableHttpServerParams(url=URL))» as bench:
        await AssistantAgent("a", client, workbench=bench, max_tool_iterations=9).run(task=message)
""",
        "cancellation_token: __import__('autogen_core').CancellationToken",
    ),
    "crewai": Lesson(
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
        """
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams
server = StreamableHTTPConnectionParams(url=URL)
agent.tools = [McpToolset(connection_params=server, require_confirmation=True)]
""",
        "tool_context",
    ),
    "langgraph-graph": Lesson(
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
        """
async def answer(thread, message):
    from agent_framework import MCPStreamableHTTPTool
    async with MCPStreamableHTTPTool("desk", URL, load_prompts=False) as served:
        await Agent(client, tools=served, EDIT).run(message)
""",
        "context: __import__('agent_framework').FunctionInvocationContext",
    ),
    "native": Lesson(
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


def pasted(name, code, url=None):
    """The script, with a tool that can lose its reply, and `in_request` for the second edit."""
    if lessons()[name].language == "javascript":
        return pasted_in_javascript(name, code)
    lesson, (register, request) = LESSONS[name], edits_of(code)
    script = lessons()[name].with_recipe(code)
    injecting = ("def pay_for_change\\(", f"def pay_for_change({lesson.injected}, ")
    if "keyed=True" in code:
        script = replaced(
            script, r'(    print\(f"Charged)', r'    print("Key", flight, once.key())\n\1'
        )
    for edit in (LOST_REPLY, *lesson.staging, *([injecting] if lesson.injected else [])):
        script = replaced(script, *edit)
    if "keyed=True" in code and name == "autogen":  # As the recipe's note says.
        script = replaced(script, "def pay_for_change", "async def pay_for_change")
    if url:
        script += lesson.over_mcp.replace("URL", repr(url))
    return filled(script, register) + (
        f"\ndef in_request(owner, id, run):\n    {request.format('owner', 'id')}\n        run()\n"
    )


def pasted_in_javascript(name, code):
    script = lessons()[name].with_recipe(code).partition("\nfor (const message of")[0]
    key = 'console.log("Key", flight, once.key());' if "keyed: true" in code else ""
    lost = 'if (flight === "CM207") throw new Error("the bank did not answer");'
    script = replaced(script, r"(console.log\(`Charged.*)", rf"{key} \1 {lost}")
    script = replaced(
        script, r"const lines = .*", "const lines = { next: () => globalThis.typed };"
    )
    request = edits_of(code)[1].format("owner", "id", "run()")
    script += f"\nconst inRequest = async (owner, id, run) => {request};"
    return script + "\nexport { answer, inRequest };"
