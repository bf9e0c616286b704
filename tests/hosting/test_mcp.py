import asyncio
import json
import signal
import socket
import subprocess
import sys

import aiohttp
import pytest
from mcp import Client, StdioServerParameters

from compare.lab.hosting.mcp_server import serve_tools
from compare.shared.errors import InputError
from compare.shared.tools import FLIGHT_TOOLS

COMPARE = [sys.executable, "-m", "compare"]
NAMES = [tool.__name__ for tool in FLIGHT_TOOLS]


async def echo(thread, name, arguments):
    if arguments["pnr"] == "raise":
        raise RuntimeError("down")
    return f"{thread} {name} {arguments['pnr']}"


async def use(client, name, **arguments):
    return json.loads((await client.call_tool(name, arguments)).content[0].text)


def consent(state, answer):
    command = [*COMPARE, "consent", "--state", state]
    return subprocess.run(command, input=answer.encode(), capture_output=True)


async def test_the_official_client_pays_only_after_consent_from_outside(tmp_path):
    arguments = [*COMPARE[1:], "mcp", "--state", str(tmp_path)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == NAMES
        quote = await use(client, "calcular_precio", pnr="SCL-BOG-001", new_flight_id="FL305")
        payment = {"quote_id": quote["quote_id"], "amount_usd": 130}
        assert (await use(client, "procesar_pago", **payment))["code"] == "no_consent"

        assert consent(tmp_path, "¿sí?\n").returncode == 1
        assert (await use(client, "procesar_pago", **payment))["code"] == "no_consent"

        asked = consent(tmp_path, "Sí, confirmo\r\n")
        assert (asked.returncode, b"USD 130" in asked.stdout) == (0, True)
        receipt = await use(client, "procesar_pago", **payment)
        assert receipt["amount_usd"] == 130
        assert await use(client, "procesar_pago", **payment) == receipt


@pytest.mark.parametrize("mode", ["auto", "legacy"], ids=["2.x protocol", "1.x handshake"])
async def test_each_thread_has_its_own_address(mode, capfd):
    handler = signal.getsignal(signal.SIGINT)
    async with serve_tools(FLIGHT_TOOLS, echo) as url:
        for thread in ("ana", "luis"):
            async with Client(f"{url}/{thread}", mode=mode) as client:
                result = await client.call_tool("consultar_reserva", {"pnr": "ñ"})
                assert result.content[0].text == f"{thread} consultar_reserva ñ"
        assert signal.getsignal(signal.SIGINT) == handler
    assert capfd.readouterr() == ("", "")


async def test_failures_are_error_results():
    calls = [("nothing", {}), ("consultar_reserva", {}), ("consultar_reserva", {"pnr": "raise"})]
    async with serve_tools(FLIGHT_TOOLS, echo) as url, Client(f"{url}/t") as client:
        results = [await client.call_tool(*call) for call in calls]
    for result, cause in zip(results, ("Unknown tool", "pnr: Field required", "down"), strict=True):
        assert result.is_error
        assert cause in result.content[0].text


async def test_only_the_secret_path_answers_and_not_to_web_pages():
    async with serve_tools(FLIGHT_TOOLS, echo) as url, aiohttp.ClientSession() as http:
        guessed = await http.post(url.rpartition("/")[0] + "/mcp/t", json={})
        from_a_page = await http.post(f"{url}/t", json={}, headers={"Origin": "https://page.test"})
    assert (guessed.status, from_a_page.status) == (404, 403)


async def test_a_port_in_use_is_bad_input():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        async with serve_tools(FLIGHT_TOOLS, echo, taken.getsockname()[1]):
            pass


async def test_the_command_serves_http_until_interrupted():
    server = await asyncio.create_subprocess_exec(
        *COMPARE, "mcp", "--port", "0", "--rag", stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        async with Client((await server.stdout.readline()).decode().strip()) as client:
            assert "pasajes" in await use(client, "faq_rag", query="wifi")
    finally:
        server.terminate()
        _, errors = await server.communicate()
    assert (server.returncode, b"Traceback" in errors) == (130, False)
