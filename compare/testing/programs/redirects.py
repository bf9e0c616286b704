"""Sends a program's model clients to an address of ours."""

import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from fnmatch import fnmatchcase
from pathlib import Path

from aiohttp import web

from compare.core.wire.listener import answering

DUMMY_KEY = "not-a-key"
AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
UNSET = ("AWS_BEARER_TOKEN_BEDROCK",)
"""With this set, even to nothing, boto3 refuses an endpoint that is not HTTPS."""
_KEYS = (
    *("ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_API_KEY"),
    *("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
)
# LangChain and LiteLLM have names of their own for the base URLs.
_ADDRESSES = (
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
    *("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_API_BASE"),
    *("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEDROCK_RUNTIME_ENDPOINT"),
    *("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
)
_VERTEX = (
    "Vertex AI logs in at Google before it asks the model. For the test, unset "
    "GOOGLE_GENAI_USE_VERTEXAI, or build the client with an API key and no project."
)
_AZURE = (
    "Give the Azure client the endpoint in AZURE_OPENAI_ENDPOINT and the key in "
    "AZURE_OPENAI_API_KEY. With @ai-sdk/azure, set baseURL to that endpoint and /openai."
)
_HINTS = {
    "api.anthropic.com": "Let the client take its base URL from ANTHROPIC_BASE_URL.",
    "api.openai.com": (
        "Let the client take its base URL from OPENAI_BASE_URL. "
        "If AZURE_OPENAI_ENDPOINT is set and not used, unset it."
    ),
    "generativelanguage.googleapis.com": (
        "Give the client the base URL in GOOGLE_GEMINI_BASE_URL. "
        "With @ai-sdk/google, pass it as baseURL to createGoogleGenerativeAI."
    ),
    **dict.fromkeys(("*aiplatform*.googleapis.com", "oauth2.googleapis.com"), _VERTEX),
    "bedrock-runtime*.amazonaws.com": (
        "Let the client take its endpoint from AWS_ENDPOINT_URL_BEDROCK_RUNTIME, "
        "as boto3 does from 1.28 on."
    ),
    **dict.fromkeys(("*.openai.azure.com", "*.cognitiveservices.azure.com"), _AZURE),
    **dict.fromkeys(("*.services.ai.azure.com", "login.microsoftonline.com"), _AZURE),
    "ai-gateway.vercel.sh": (
        "Vercel's gateway has a protocol of its own. For the test, set "
        "globalThis.AI_SDK_DEFAULT_PROVIDER to openai from @ai-sdk/openai."
    ),
}


def redirects(origin: str, settings: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Set for `compare record` too, so nothing here may take a credential from a program's tools.

    Under a test, every other secret gets its dummy elsewhere, and so do cloud credentials.
    `settings` are the user's own variables.
    """
    return {
        **dict.fromkeys(_ADDRESSES, origin),
        **dict.fromkeys(_KEYS, DUMMY_KEY),
        **_for_openai(origin, settings),
        **_for_aws(settings),
        # The Agents SDK sends traces to OpenAI itself, whatever the base URL.
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }


def hint_for(blocked_host: str) -> str | None:
    """What to change in a program that asked this host for its model."""
    host = blocked_host.lower().partition(":")[0]
    return next((hint for pattern, hint in _HINTS.items() if fnmatchcase(host, pattern)), None)


def _for_openai(origin: str, settings: Mapping[str, str]) -> dict[str, str]:
    """Azure's JavaScript client and LangChain's refuse to start beside OpenAI's base URL."""
    own = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE")
    if settings.get("AZURE_OPENAI_ENDPOINT") and not any(map(settings.get, own)):
        return {}
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{origin}/v1"),
        "OPENAI_API_KEY": DUMMY_KEY,
        # With keys for both, the module-level client of `openai` has to be told which to use.
        "OPENAI_API_TYPE": settings.get("OPENAI_API_TYPE") or "openai",
    }


def _for_aws(settings: Mapping[str, str]) -> dict[str, str]:
    """An AWS client needs a region and keys even with an endpoint. The user's own come first."""

    def has_file(variable: str, usual: str) -> bool:
        return Path(settings.get(variable) or f"~/.aws/{usual}").expanduser().exists()

    if has_file("AWS_CONFIG_FILE", "config"):
        return {}
    regions = ("AWS_REGION", "AWS_DEFAULT_REGION")
    lacking = {} if any(map(settings.get, regions)) else dict.fromkeys(regions, "us-east-1")
    has_login = any(name.startswith((*AWS_KEYS, "AWS_CONTAINER_", "AWS_WEB_")) for name in settings)
    if not (has_login or has_file("AWS_SHARED_CREDENTIALS_FILE", "credentials")):
        lacking |= dict.fromkeys(AWS_KEYS, DUMMY_KEY)
    return lacking


def listening(
    handle: Callable[[web.Request, str], Awaitable[web.StreamResponse]],
) -> AbstractAsyncContextManager[str]:
    """Yields an origin. Each run has its own port, since a client may drop a base URL's path."""

    async def at_its_path(request: web.Request) -> web.StreamResponse:
        return await handle(request, request.path)

    return answering(at_its_path)
