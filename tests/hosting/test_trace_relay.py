import json

import pytest
from aiohttp import test_utils, web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from compare.lab.hosting.traces import TraceRelay
from compare.shared.errors import InputError

SECRET = "Ana García quiere cambiar su vuelo"


def batch():
    """A tool's span, with the passenger's words everywhere that a framework could put them."""
    request = ExportTraceServiceRequest()
    source = request.resource_spans.add()
    scope = source.scope_spans.add()
    span = scope.spans.add(name=SECRET, trace_id=b"\xab" * 16, span_id=b"\xcd" * 8, kind=3)
    span.status.message = SECRET
    holders = (source.resource, scope.scope, span, span.events.add(name=SECRET), span.links.add())
    for holder in holders:
        holder.attributes.add(key="framework.input").value.string_value = SECRET
    source.resource.attributes.add(key="service.name").value.string_value = "compare"
    span.attributes.add(key="gen_ai.request.prompt").value.string_value = SECRET
    span.attributes.add(key="tool.arguments.amount_usd").value.int_value = 130
    span.attributes.add(key="gen_ai.operation.name").value.string_value = "execute_tool"
    span.attributes.add(key="gen_ai.tool.name").value.string_value = "procesar_pago"
    span.attributes.add(key="gen_ai.usage.input_tokens").value.int_value = 7
    return request.SerializeToString()


def server(handler):
    app = web.Application()
    app.router.add_post("/v1/traces", handler)
    return test_utils.TestServer(app)


async def export(relay, *bodies):
    async with test_utils.TestClient(server(relay.handle)) as client:
        statuses = [(await client.post("/v1/traces", data=body)).status for body in bodies]
    await relay.close()
    return statuses


async def test_an_endpoint_gets_the_spans_without_their_text(monkeypatch):
    received = []

    async def receive(request):
        received.append((request.headers["x-api-key"], await request.read()))
        return web.Response()

    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=a%20b")
    async with server(receive) as receiver:
        relay = TraceRelay(str(receiver.make_url("")), keep_text=False, service="native")
        await export(relay, batch())
    [(key, body)] = received
    assert (key, b"Ana" in body) == ("a b", False)
    [source] = ExportTraceServiceRequest.FromString(body).resource_spans
    assert source.resource.attributes[0].value.string_value == "native"
    assert source.scope_spans[0].spans[0].name == "execute_tool procesar_pago"
    assert relay.spans[0]["attributes"] == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "procesar_pago",
        "gen_ai.usage.input_tokens": 7,
    }


async def test_a_file_grows_by_otlp_json_lines_with_text_when_asked(tmp_path):
    path = tmp_path / "new" / "spans.jsonl"
    for keep_text in (False, True):
        await export(TraceRelay(str(path), keep_text), batch())
    without, with_text = path.read_text().splitlines()
    assert "Ana" not in without
    span = json.loads(with_text)["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    assert (span["name"], span["traceId"], span["kind"]) == (SECRET, "ab" * 16, 3)


async def test_a_refusing_endpoint_costs_one_warning_without_the_password(capsys):
    async def refuse(request):
        return web.Response(status=401)

    async with server(refuse) as receiver:
        relay = TraceRelay(f"http://me:hunter2@127.0.0.1:{receiver.port}", keep_text=False)
        assert await export(relay, batch(), batch(), b"\xff") == [200, 200, 400]
    [warning] = capsys.readouterr().err.splitlines()
    assert "HTTP 401" in warning
    assert "hunter2" not in warning


@pytest.mark.parametrize(
    "destination", ["grpc://collector.test", "http://", "localhost:4318", ".", "notes.txt"]
)
def test_a_bad_destination_is_refused_at_once(destination, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--trace"):
        TraceRelay(destination, keep_text=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
