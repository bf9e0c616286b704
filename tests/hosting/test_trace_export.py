"""A real run's spans, as a receiver built on the official OTLP definitions gets them."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

CONVERSATION = ("Quiero cambiar", "confirmo el cambio", "SCL-BOG-001", "García", "FL305")


@pytest.fixture
def receiver():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if (self.path, self.headers["Content-Type"]) == (
                "/v1/traces",
                "application/x-protobuf",
            ):
                server.bodies.append(body)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def operation(span):
    found = (a.value.string_value for a in span.attributes if a.key == "gen_ai.operation.name")
    return next(found, None)


def test_one_well_nested_trace_a_turn_without_text(cli, impl, receiver, pytestconfig):
    if impl.name != "native" and not pytestconfig.getoption("whole_matrix"):
        pytest.skip("runs with --whole-matrix; the tracing scenario covers every impl")
    url = f"http://127.0.0.1:{receiver.server_port}"
    assert cli("run", "--impl", impl.name, "--trace", url).returncode == 0

    assert [text for text in CONVERSATION if text.encode() in b"".join(receiver.bodies)] == []
    spans = {
        span.span_id: span
        for body in receiver.bodies
        for source in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in source.scope_spans
        for span in scope.spans
    }
    roots = [span for span in spans.values() if not span.parent_span_id]
    assert len(roots) == len({span.trace_id for span in spans.values()}) == 2
    for root in roots:
        trace = [span for span in spans.values() if span.trace_id == root.trace_id]
        assert {operation(span) for span in trace} >= {"invoke_agent", "chat", "execute_tool"}
        for span in (span for span in trace if span.parent_span_id):
            parent = spans[span.parent_span_id]
            assert parent.trace_id == span.trace_id
            assert parent.start_time_unix_nano <= span.start_time_unix_nano, span.name
            assert span.end_time_unix_nano <= parent.end_time_unix_nano, span.name
