"""One record for each protocol. No other code asks which wire it is on."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from aiohttp import web

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Completion, HttpFailure, JsonObject, Prompt
from compare.core.wire import sse
from compare.core.wire.answers import Answer, Usage
from compare.core.wire.anthropic import caching as anthropic_caching
from compare.core.wire.anthropic import replies as anthropic_replies
from compare.core.wire.anthropic.requests import AnthropicRequest
from compare.core.wire.anthropic.threads import ThreadStore
from compare.core.wire.bedrock import frames, signing
from compare.core.wire.bedrock import replies as bedrock_replies
from compare.core.wire.bedrock.requests import BedrockRequest
from compare.core.wire.cache import Prefixes
from compare.core.wire.gemini import replies as gemini_replies
from compare.core.wire.gemini.requests import GeminiRequest
from compare.core.wire.kept import Store
from compare.core.wire.openai import caching as openai_caching
from compare.core.wire.openai import replies as chat_replies
from compare.core.wire.openai.requests import ChatRequest
from compare.core.wire.reading import Problem, Reading
from compare.core.wire.responses import replies, requests
from compare.core.wire.responses.requests import ResponsesRequest
from compare.core.wire.responses.store import KEPT
from compare.shared.protocol import Wire


class Writer(Protocol):
    """A wire's `replies` module."""

    OVERLOADED: int

    def as_sent(self, completion: Completion, prompt: Prompt) -> Completion: ...

    def body(self, completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject: ...

    def stream(
        self, completion: Completion, prompt: Prompt, usage: Usage
    ) -> Iterator[str | bytes]: ...

    def error_body(self, status: int, problem: Problem) -> JsonObject: ...

    def error_event(self, problem: Problem, position: int = 0) -> str | bytes:
        """`position` is how many events the stream has had."""


class Framing(Protocol):
    """How a stream is cut into events: `sse`, or Bedrock's `frames`."""

    CONTENT_TYPE: str

    def is_stream(self, first: bytes) -> bool: ...

    def ends_an_event(self, received: bytearray, new: int) -> bool:
        """Whether the last `new` bytes have made an event whole."""

    def split_events(self, received: bytes) -> tuple[list[bytes], bytes]: ...

    def data_of(self, raw: bytes) -> bytes: ...

    def written(self, data: JsonObject) -> bytes: ...

    def rewritten(self, raw: bytes, data: Any) -> bytes: ...


def as_bytes(*events: str | bytes) -> bytes:
    return b"".join(event.encode() if isinstance(event, str) else event for event in events)


@dataclass(frozen=True)
class Vendor:
    """Where a provider's SDK looks for its address and its key, and how it sends the key."""

    prefix: str
    """Of its environment variables."""
    default_url: Callable[[], str]
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    """Of each kind of variable, the first that is set counts."""
    key_headers: tuple[tuple[str, str], ...]
    """Each header that carries the key, and its form."""
    token_variable: str | None = None
    """Holds a bearer token, which serves where there is no key."""
    headers: tuple[tuple[str, str], ...] = ()
    """Other headers, and the variable that gives each."""
    signing_variables: tuple[str, ...] = ()
    """Hold an access key's id, its secret and any session token, which serve in place of a key."""


@dataclass(frozen=True)
class WireProtocol:
    base_path: str
    """What its SDK expects a base URL to end in."""
    path: str
    """Where a completion is asked for. `{model}` stands for the model's name."""
    ending: re.Pattern[str]
    """The end of any path that clients use for it. Its groups are `model`, `stream` and `side`."""
    vendor: Vendor
    request: type[Reading]
    writer: Writer
    answer: Callable[[], Answer]
    too_long: Callable[[int, int], HttpFailure]
    """The refusal of a request of so many tokens, by a model whose window holds so many."""
    counting_path: str | None = None
    telling_headers: tuple[str, ...] = ()
    """Only its clients send these, so an unknown path is refused in a form that they can read."""
    count_key: str = "input_tokens"
    streaming_path: str | None = None
    """None where the body asks for a stream."""
    framing: Framing = sse
    streams_as_list: Callable[[Mapping[str, str]], bool] = lambda query: False
    """Whether a stream's events go out as one JSON list."""
    keep_alive: bytes = b": keep-alive\n\n"
    """What holds a silent stream open. Empty where servers send nothing of the kind."""
    error_headers: Callable[[int, dict[str, str]], dict[str, str]] = lambda status, advice: advice
    """Of an error, given the headers that say whether and when to try again."""
    names_a_wait: bool = True
    """An error can say how long to wait."""
    truncated: Callable[[Prompt], Prompt | None] = lambda prompt: None
    """The shorter prompt that the server goes on with, in place of refusing one as too long."""
    last_events: tuple[str, ...] = ()
    """The types of event at which an SDK stops reading a stream."""
    usage_on_request: bool = False
    """A stream reports usage only when it is asked to."""
    store: Store | None = None
    """Where the history is, if the server can keep it."""
    invoked: str = ""
    """A pattern for the models that take this wire's bodies through Bedrock's InvokeModel."""
    prefixes: Callable[[JsonObject, list[Any] | None], Prefixes] | None = None
    """What the prompt cache sees in a body and its kept history. None if it is not modelled."""
    cache_marker: str = ""
    """A request without this word is never cached."""
    only_warms: Callable[[JsonObject], bool] = lambda body: False
    """Whether a request only fills the prompt cache, and wants no reply."""
    remedies: tuple[tuple[str, str], ...] = ()
    """A pattern in a server's error, and what to tell the user to do about it."""
    sends_whole_values: bool = False
    """At the token limit it drops the unfinished key. Otherwise it stops at any token."""
    carries_thinking: bool = True
    """A reply can hold a thinking block that has to come back."""
    carries_broken_json: Callable[[bool], bool] = lambda streams: True
    """Whether a reply can show that the model wrote arguments which are not JSON."""


def _too_long(
    wording: str, code: str | None = None, param: str | None = None
) -> Callable[[int, int], HttpFailure]:
    def refusal(tokens: int, limit: int) -> HttpFailure:
        message = wording.format(tokens=tokens, limit=limit)
        return HttpFailure(400, message, {}, code, refused=True, param=param)

    return refusal


_BEARER = ("authorization", "Bearer {}")
# Older SDKs send the key as `x-api-key`, newer ones as a bearer, and a gateway may know only one.
_ANTHROPIC = Vendor(
    "ANTHROPIC",
    lambda: "https://api.anthropic.com",
    ("ANTHROPIC_BASE_URL",),
    ("ANTHROPIC_API_KEY",),
    (_BEARER, ("x-api-key", "{}")),
    "ANTHROPIC_AUTH_TOKEN",
)
_OPENAI = Vendor(
    "OPENAI",
    lambda: "https://api.openai.com/v1",
    ("OPENAI_BASE_URL",),
    ("OPENAI_API_KEY",),
    (_BEARER,),
    headers=(("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")),
)
_GOOGLE = Vendor(
    "GEMINI",
    lambda: "https://generativelanguage.googleapis.com",
    ("GOOGLE_GEMINI_BASE_URL",),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    (("x-goog-api-key", "{}"),),
)
_AWS = Vendor(
    "BEDROCK",
    lambda: f"https://bedrock-runtime.{signing.region_from_env()}.amazonaws.com",
    ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
    ("AWS_BEARER_TOKEN_BEDROCK",),
    (_BEARER,),
    signing_variables=("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
)
_AZURE = r"(?:/deployments/(?P<model>[^/]+))?"
_WANTS_RESPONSES = (
    r"(?is)v1/responses|responses.? (api|endpoint)|not a chat model"
    r"|\A(?=.*(tool|function))(?=.*(not support|unsupported))(?=.*chat.completions)"
)

PROTOCOLS: dict[Wire, WireProtocol] = {
    "anthropic": WireProtocol(
        base_path="",
        path="/v1/messages",
        ending=re.compile(r"(?:^|/v1)/messages(?P<side>/count_tokens)?$"),
        vendor=_ANTHROPIC,
        request=AnthropicRequest,
        writer=anthropic_replies,
        answer=anthropic_replies.AnthropicAnswer,
        too_long=_too_long("prompt is too long: {tokens} tokens > {limit} maximum"),
        counting_path="/v1/messages/count_tokens",
        telling_headers=("anthropic-version",),
        last_events=("message_stop",),
        store=ThreadStore(),
        invoked="anthropic|application-inference-profile",
        prefixes=anthropic_caching.prefixes,
        cache_marker="cache_control",
        only_warms=lambda body: body.get("max_tokens") == 0,
        sends_whole_values=True,
        carries_broken_json=lambda streams: streams,
    ),
    "openai": WireProtocol(
        base_path="/v1",
        path="/v1/chat/completions",
        ending=re.compile(_AZURE + r"/chat/completions$"),
        vendor=_OPENAI,
        request=ChatRequest,
        writer=chat_replies,
        answer=chat_replies.ChatAnswer,
        too_long=_too_long(
            "This model's maximum context length is {limit} tokens. However, your messages "
            "resulted in {tokens} tokens. Please reduce the length of the messages.",
            "context_length_exceeded",
            "messages",
        ),
        usage_on_request=True,
        prefixes=openai_caching.prefixes,
        remedies=((_WANTS_RESPONSES, "Run compare with --wire responses."),),
        carries_thinking=False,
    ),
    "responses": WireProtocol(
        base_path="/v1",
        path="/v1/responses",
        ending=re.compile(_AZURE + r"/responses(?P<side>/input_tokens)?$"),
        vendor=_OPENAI,
        request=ResponsesRequest,
        writer=replies,
        answer=replies.ResponsesAnswer,
        too_long=_too_long(
            "Your input exceeds the context window of this model. "
            "Please adjust your input and try again.",
            "context_length_exceeded",
            "input",
        ),
        counting_path="/v1/responses/input_tokens",
        last_events=replies.LAST_EVENTS,
        store=KEPT,
        prefixes=openai_caching.prefixes,
        truncated=requests.truncated,
    ),
    "gemini": WireProtocol(
        base_path="",
        path="/v1beta/models/{model}:generateContent",
        ending=re.compile(
            r"/(?:models|tunedModels|endpoints)/(?P<model>.+)"
            r":(?:generateContent|(?P<stream>streamGenerateContent)|(?P<side>countTokens))$"
        ),
        vendor=_GOOGLE,
        request=GeminiRequest,
        writer=gemini_replies,
        answer=gemini_replies.GeminiAnswer,
        too_long=_too_long(
            "The input token count ({tokens}) exceeds the maximum number of tokens allowed "
            "({limit})."
        ),
        counting_path="/v1beta/models/{model}:countTokens",
        telling_headers=("x-goog-api-key", "x-goog-api-client"),
        count_key="totalTokens",
        streaming_path="/v1beta/models/{model}:streamGenerateContent",
        streams_as_list=lambda query: "sse" not in (query.get("alt"), query.get("$alt")),
        keep_alive=b"",
        error_headers=lambda status, advice: {},
        # What has to come back is the signature on a call, and every reply with a call has one.
        carries_thinking=False,
    ),
    "bedrock": WireProtocol(
        base_path="",
        path="/model/{model}/converse",
        ending=re.compile(
            r"/model/(?P<model>.+)/(?:converse(?P<stream>-stream)?|(?P<side>count-tokens))$"
        ),
        vendor=_AWS,
        request=BedrockRequest,
        writer=bedrock_replies,
        answer=bedrock_replies.BedrockAnswer,
        too_long=_too_long(
            "The model returned the following errors: Input is too long for requested model."
        ),
        counting_path="/model/{model}/count-tokens",
        telling_headers=("x-amz-date", "amz-sdk-invocation-id"),
        count_key="inputTokens",
        streaming_path="/model/{model}/converse-stream",
        framing=frames,
        keep_alive=b"",
        error_headers=bedrock_replies.error_headers,
        names_a_wait=False,
        invoked="nova",
        sends_whole_values=True,
    ),
}


INVOKE = re.compile(r"/model/(?!.*embed)(?P<model>.+)/invoke(?P<stream>-with-response-stream)?$")


def carrier(exchange: Exchange) -> WireProtocol:
    """The protocol of its errors and its stream. InvokeModel carries another wire's bodies."""
    return PROTOCOLS["bedrock" if INVOKE.search(exchange.path) else exchange.wire]


def fail(
    exchange: Exchange, status: int, problem: Problem, headers: dict[str, str] | None = None
) -> web.Response:
    """Record an error, and answer with the provider's body for it."""
    exchange.status, exchange.error = status, problem.message
    protocol, advice = carrier(exchange), headers or {}
    problem = replace(problem, retry_after=advice.get("retry-after"))
    return web.Response(
        status=status,
        body=json.dumps(protocol.writer.error_body(status, problem)).encode(),
        content_type="application/json",
        headers=protocol.error_headers(status, advice),
    )
