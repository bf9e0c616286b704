"""Dummies for the program, and no secret in what we print."""

import base64
import json
import shlex
from pathlib import Path
from urllib.parse import quote

import pytest

from compare.cli.program_flags import ProgramFlags
from compare.core.wire.hiding import hidden
from compare.testing.programs.dummies import Dummies
from compare.testing.programs.program import Program
from compare.testing.programs.running import Running
from compare.testing.programs.secrets import Secrets
from compare.testing.programs.waiting import Habits
from tests.programs.listeners import ORIGIN

SECRET = "Zq81xw7Lp02mVt45"


@pytest.fixture
def given(tmp_path):
    """What a program gets for a user's variables."""

    def environment(environ, *named, words=()):
        return Dummies({"HOME": str(tmp_path), **environ}, named, tmp_path, words).for_test()

    return environment


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, SECRET) for name in ("PAYMENT_API_KEY", "stripeSecretKey", "GH_TOKEN", "DB_PASS")),
        *(
            (name, SECRET)
            for name in ("SMTP_PASSWORD", "TWILIO_AUTH", "API_KEY2", "SECRET_KEY_BASE")
        ),
        *((name, SECRET) for name in ("API_TOKENS", "STRIPE_SK", "SK_LIVE", "SHOP_KEYS_EU")),
        ("BILLING", f"sk_live_{SECRET}"),
        ("MAILER", f"{SECRET}{SECRET}"),
        ("DATABASE_URL", f"postgres://app:{SECRET}@db.invalid/shop"),
        ("DATABASE_URL", f"postgres://app:{SECRET}@/shop?host=db.invalid"),
        ("DATABASE_URL", f"postgres://app:{SECRET}@localhost.db.invalid/shop"),
        ("SENTRY_DSN", f"https://{SECRET}@errors.invalid/1"),
        ("SHOP_URL", f"http://127.0.0.1:8000/?api_key={SECRET}"),
        ("STORAGE", f"AccountName=shop;AccountKey={SECRET};Suffix=blob.invalid"),
        ("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer {SECRET}"),
        ("ALERTS", f"https://chat.invalid/api/webhooks/1/{SECRET}"),
    ],
)
def test_a_secret_is_replaced_and_hidden_unless_it_is_named(given, name, value):
    assert SECRET not in given({name: value})[name]
    assert given({name: value}, name)[name] == value
    assert SECRET not in Secrets.of({name: value}, [name]).hide(f"bad key: {value}.")


@pytest.mark.parametrize(
    "environ",
    [
        {"MAX_TOKENS": "4096", "TOKEN_LIMIT": "80000", "USE_AUTH": "true", "PWD": "/a/folder"},
        {"TOKENIZERS_PARALLELISM": "false", "AUTH_URL": "https://login.invalid/token"},
        {"DATABASE_URL": f"postgresql+psycopg://app:{SECRET}@localhost:5432/shop"},
        {"REDIS_URL": f"redis://:{SECRET}@[::1]:6379", "CACHE_KEY_PREFIX": "shop-cache"},
        {"DSN": f"host=127.0.0.1 user=app password={SECRET}"},
        {"PGPASSWORD": SECRET},
        {"MAX_TOKENS_PER_TURN": "128000", "GITHUB_SHA": "4f9a" * 10, "PRICE_ID": f"price_{SECRET}"},
        {"LLM": "claude-sonnet-4-5-20250929", "VENV": f"/tmp/{SECRET}/{SECRET}"},
        {"DB_HOST": "localhost", "DB_PASSWORD": SECRET, "REDIS_HOST": "cache.invalid"},
        {"POSTGRES_PASSWORD": SECRET, "DATABASE_URL": f"postgres://app:{SECRET}@127.0.0.1/shop"},
    ],
)
def test_settings_and_the_passwords_of_local_services_stay(given, environ):
    assert given(environ).items() >= environ.items()


@pytest.mark.parametrize(
    ("value", "prefix"),
    [
        *(
            (prefix + SECRET, prefix)
            for prefix in ("rk_test_", "xoxb-", "whsec_", "sk-proj-", "re_")
        ),
        (f"rk_live_{SECRET}", "rk_test_"),
        ("horse-battery-staple-42", ""),
    ],
)
def test_a_dummy_keeps_the_issuers_prefix_and_nothing_more(given, value, prefix):
    assert given({"SHOP_KEY": value})["SHOP_KEY"] == f"{prefix}not-a-key"


def test_each_key_of_a_list_is_hidden():
    keys = [f"{SECRET}first", f"{SECRET}second"]
    assert Secrets.of({"API_TOKENS": ",".join(keys)}).hide(keys[1]) == "[key]"


def test_a_password_for_another_machine_and_a_key_for_a_local_service_do_not(given):
    environ = {"PGHOST": "db.invalid", "PGPASSWORD": SECRET, "COPY": f"x {SECRET}"}
    environ |= {"PAYMENT_URL": "http://127.0.0.1:9", "PAYMENT_KEY": f"{SECRET}2"}
    assert SECRET not in json.dumps(given(environ))


def test_secrets_in_env_files_are_shadowed_and_hidden(given, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "main.py").touch()
    (tmp_path / "app" / ".env").write_text(f"GROQ_API_KEY={SECRET}1\nLANGSMITH_TRACING=true\n")
    (tmp_path / ".env").write_text(f'\ufeffexport SHOP_TOKEN="{SECRET}2"\r\nSHOP=kettles\r\n')
    passed = given({}, words=["uvicorn", "app.main:server"])
    assert (passed["GROQ_API_KEY"], passed["SHOP_TOKEN"]) == ("not-a-key", "not-a-key")
    assert (passed["LANGSMITH_TRACING"], passed.get("SHOP")) == ("false", None)
    assert "SHOP_TOKEN" not in given({}, "SHOP_TOKEN")
    assert Secrets.of({}, folder=tmp_path).hide(f"{SECRET}2") == "[key]"


def test_boto_finds_its_profile_with_dummies_in_it(given, tmp_path, monkeypatch):
    import boto3

    (aws := tmp_path / ".aws").mkdir()
    (aws / "config").write_text("[profile live]\nregion = eu-west-1\n")
    keys = f"aws_access_key_id = {SECRET}\naws_secret_access_key = {SECRET}\n"
    (aws / "credentials").write_text(f"[live]\n{keys}")
    (tmp_path / "key").write_text(SECRET)
    passed = given({"SHOP_KEY_FILE": str(tmp_path / "key")})
    for name, value in passed.items():
        monkeypatch.setenv(name, value)
    session = boto3.Session(profile_name="live")
    assert (session.region_name, session.get_credentials().secret_key) == ("eu-west-1", "not-a-key")
    assert Path(passed["SHOP_KEY_FILE"]).read_text() == "not-a-key"
    assert "AWS_SHARED_CREDENTIALS_FILE" not in given({}, "AWS_PROFILE")


def test_a_secret_is_hidden_however_it_is_spelt_and_plain_words_are_not():
    secret = 'p/ss"wörd+81'
    hide = Secrets.of({"SHOP_KEY": secret, "PGPASSWORD": "postgres", "A_KEY": "ollama"}).hide
    basic = base64.b64encode(f"{secret}:".encode()).decode()
    spelt = [secret, quote(secret, safe=""), json.dumps(json.dumps(secret))[3:-3], basic]
    assert hidden({secret: [spelt, 1, None]}, hide) == {"[key]": [["[key]"] * 4, 1, None]}
    assert hide("postgres and ollama, task-1234567890123456789012") == (
        "postgres and ollama, task-1234567890123456789012"
    )
    assert hide(f"sk_live_{SECRET} at redis://u:pw@h") == "[key] at redis://u:[key]@h"


def test_the_command_that_repeats_a_run_holds_no_secret(monkeypatch):
    monkeypatch.setenv("HOOK_TOKEN", SECRET)
    headers = [f"Authorization: Bearer {SECRET}", "X-Api-Key: typed-by-hand", "X-Id: {id}"]
    flags = ProgramFlags(start="bot --token also-typed", post="/", body="{message}", header=headers)
    assert shlex.join(flags.words()) == (
        "--start 'bot --token [key]' --post / --body '{message}' "
        "--header 'Authorization: Bearer ${HOOK_TOKEN}' --header 'X-Api-Key: [key]' "
        "--header 'X-Id: {id}'"
    )


@pytest.mark.parametrize(
    ("options", "real", "seen"),
    [({}, False, "not-a-key"), ({"env": ("SHOP_KEY",)}, False, "[key]"), ({}, True, "[key]")],
)
async def test_only_count_and_reset_get_the_real_environment(monkeypatch, options, real, seen):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    monkeypatch.setenv("OPENAI_API_KEY", f"{SECRET}-model")
    program = Program.read(
        "sh -c 'echo $OPENAI_API_KEY; echo Error: $SHOP_KEY >&2; exit 1'",
        counts=["pay=sh -c 'echo $SHOP_KEY | cat - $0/reset | wc -c' {state}"],
        reset="sh -c 'echo $SHOP_KEY > $0/reset' {state}",
        **options,
    )
    async with Running(program, ORIGIN, [], habits=Habits(), real=real) as running:
        replied = await running.say("go")
        assert await running.count("pay") == 2 * (len(SECRET) + 1)
    assert (replied.text, replied.error) == ("not-a-key", f"exit code 1: Error: {seen}")


def test_bedrocks_token_is_unset_and_a_recording_keeps_the_users_aws_login(tmp_path):
    environ = {"AWS_BEARER_TOKEN_BEDROCK": SECRET, "AWS_ACCESS_KEY_ID": "mine"}
    dummies = Dummies({"HOME": str(tmp_path), **environ}, folder=tmp_path)
    assert "AWS_BEARER_TOKEN_BEDROCK" not in dummies.for_test() | dummies.for_recording()
    assert (dummies.for_recording() | dummies.redirected(ORIGIN))["AWS_ACCESS_KEY_ID"] == "mine"
