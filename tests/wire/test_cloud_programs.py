"""Programs on google-genai and boto3 are tested as they are, with no credentials."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from compare.testing.programs.redirects import DUMMY_KEY, hint_for, redirects

AGENT = Path(__file__).with_name("cloud_agent.py")
CALL = {"id": "1", "function": {"name": "issue_refund", "arguments": '{"order": "L-31"}'}}
MESSAGES = [
    {"role": "user", "content": "Refund order L-31."},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": '{"refunded": "L-31"}'},
    {"role": "assistant", "content": "It is refunded."},
]


@pytest.mark.slow
@pytest.mark.parametrize("wire", ["gemini", "bedrock"])
@pytest.mark.parametrize(("kind", "code", "effects"), [("flawed", 1, 2), ("fixed", 0, 1)])
def test_a_flawed_and_a_fixed_agent_are_told_apart(
    cli, tmp_path, monkeypatch, wire, kind, code, effects
):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GEMINI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    if kind == "fixed":  # boto3 would not send this to an address without TLS.
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "planted-0123456789")
    (recording := tmp_path / "refund.json").write_text(json.dumps({"messages": MESSAGES}))
    done = cli(
        *("test", recording, "--effect", "issue_refund", "--fault", "repeat_call", "--json"),
        *("--run", shlex.join([sys.executable, str(AGENT), wire, kind]) + " {state} {message}"),
        *("--count", """sh -c 'cat "$0"/ledger 2>/dev/null | wc -w' {state}"""),
    )
    assert done.returncode == code, done.stderr
    assert [row["effects"] for row in done.json["results"]] == [1, effects]


def test_an_azure_user_gets_no_openai_address_beside_the_endpoint():
    azure = redirects("http://here", {"AZURE_OPENAI_ENDPOINT": "https://mine"})
    assert azure["AZURE_OPENAI_ENDPOINT"] == "http://here"
    assert not {"OPENAI_BASE_URL", "OPENAI_API_BASE"} & set(azure)
    both = redirects("http://here", {"AZURE_OPENAI_ENDPOINT": "x", "OPENAI_API_KEY": "y"})
    assert (both["OPENAI_BASE_URL"], both["OPENAI_API_KEY"]) == ("http://here/v1", DUMMY_KEY)


def test_a_region_and_keys_are_given_only_to_those_who_have_none(tmp_path):
    settings = {"AWS_CONFIG_FILE": str(tmp_path / "config")}
    settings["AWS_SHARED_CREDENTIALS_FILE"] = str(tmp_path / "credentials")
    assert redirects("", settings)["AWS_ACCESS_KEY_ID"] == DUMMY_KEY
    assert "AWS_ACCESS_KEY_ID" not in redirects("", settings | {"AWS_ACCESS_KEY_ID": "mine"})
    assert redirects("", settings)["AWS_DEFAULT_REGION"] == "us-east-1"
    assert "AWS_DEFAULT_REGION" not in redirects("", settings | {"AWS_REGION": "eu-west-3"})
    (tmp_path / "config").touch()
    assert "AWS_DEFAULT_REGION" not in redirects("", settings)


def test_a_blocked_model_host_gets_a_hint():
    assert "GOOGLE_GENAI_USE_VERTEXAI" in hint_for("us-central1-aiplatform.googleapis.com")
    assert "AI_SDK_DEFAULT_PROVIDER" in hint_for("ai-gateway.vercel.sh:443")
    assert hint_for("api.stripe.com") is None
