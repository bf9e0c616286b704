"""What an agent asks a provider besides completions, and the stand-in's answers to it."""

import base64
import json
import math
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from secrets import token_hex
from time import time
from typing import Any
from zlib import crc32

from compare.core.evidence.messages import JsonObject
from compare.core.wire.reading import Problem
from compare.core.wire.responses.store import KEPT, as_listed
from compare.shared.protocol import Wire

_DIMENSIONS = {
    "text-embedding-3-large": 3072,
    "gemini-embedding": 3072,
    "embedding-00": 768,
    "text-multilingual-embedding": 768,
    "titan-embed-text-v2": 1024,
    "titan-embed-image": 1024,
    "cohere.embed-english": 1024,
    "cohere.embed-multilingual": 1024,
}
"""By a part of the model's name. Any other has 1536."""
_MOST_NUMBERS = 2048 * 3072
"""OpenAI's largest batch, of its longest vectors."""
_CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit"),
    *("illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent", "sexual"),
    *("sexual/minors", "violence", "violence/graphic"),
)
_LISTED = ("gpt-5", "gpt-4o", "gpt-4o-mini", "claude-sonnet-4-6", "gemini-3-flash-preview")


@dataclass(frozen=True)
class SideRequest:
    method: str
    named: Mapping[str, str]
    """The parts of its path."""
    query: Mapping[str, str]
    body: JsonObject

    @property
    def model(self) -> str:
        return str(self.named.get("model") or self.body["model"])


@dataclass(frozen=True)
class SideRoute:
    methods: str
    ending: str
    answer: Callable[[SideRequest], JsonObject | Problem]
    """May raise LookupError, TypeError, ValueError or AttributeError on a malformed request."""
    wire: Wire | None = None
    """None where several providers have this path."""
    is_sent_on: bool = True
    """To a real provider."""


def side_route(method: str, path: str) -> tuple[SideRoute, re.Match[str]] | None:
    found = ((one, re.search(one.ending + "$", path)) for one in _ROUTES if method in one.methods)
    return next(((one, match) for one, match in found if match), None)


def _vectors(texts: list[Any], model: str, size: int | None) -> list[list[float]]:
    """Of length 1, and the same for the same text. Texts that share words are close."""
    size = size or next((n for name, n in _DIMENSIONS.items() if name in model), 1536)
    if not 0 < size * len(texts) <= _MOST_NUMBERS:
        raise ValueError("it has no input, or too much")
    vectors = []
    for text in texts:
        vector = [0.0] * size
        for word in re.findall(r"\w+", str(text).casefold()) or [""]:
            vector[crc32(word.encode(errors="replace")) % size] += 1
        length = math.hypot(*vector)
        vectors.append([number / length for number in vector])
    return vectors


def _inputs(given: Any) -> list[Any]:
    """A list of numbers is one text, as tokens."""
    return given if isinstance(given, list) and not isinstance(given[0], int) else [given]


def _openai_embeddings(asked: SideRequest) -> JsonObject:
    texts = _inputs(asked.body["input"])
    vectors: list[Any] = _vectors(texts, asked.model, asked.body.get("dimensions"))
    if asked.body.get("encoding_format") == "base64":
        vectors = [base64.b64encode(struct.pack(f"<{len(v)}f", *v)).decode() for v in vectors]
    data = [{"object": "embedding", "index": at, "embedding": v} for at, v in enumerate(vectors)]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), len(json.dumps(texts)) // 4)
    return {"object": "list", "data": data, "model": asked.model, "usage": usage}


def _gemini_embeddings(asked: SideRequest) -> JsonObject:
    requests = asked.body.get("requests") or [asked.body]
    texts = [" ".join(part.get("text", "") for part in one["content"]["parts"]) for one in requests]
    size = requests[0].get("outputDimensionality") or requests[0].get("output_dimensionality")
    found = [{"values": vector} for vector in _vectors(texts, asked.model, size)]
    return {"embeddings": found} if "requests" in asked.body else {"embedding": found[0]}


def _bedrock_embeddings(asked: SideRequest) -> JsonObject:
    body = asked.body
    if "texts" not in body:  # Titan's form, and not Cohere's.
        [vector] = _vectors([text := body["inputText"]], asked.model, body.get("dimensions"))
        return {"embedding": vector, "inputTextTokenCount": len(text) // 4}
    vectors = _vectors(body["texts"], asked.model, body.get("output_dimension"))
    found = {"float": vectors} if body.get("embedding_types") else vectors
    return {"id": token_hex(16), "embeddings": found, "texts": body["texts"]}


def _moderations(asked: SideRequest) -> JsonObject:
    result = {
        "flagged": False,
        "categories": dict.fromkeys(_CATEGORIES, False),
        "category_scores": dict.fromkeys(_CATEGORIES, 0.0),
        "category_applied_input_types": {name: ["text"] for name in _CATEGORIES},
    }
    texts = [one for one in _inputs(asked.body["input"]) if isinstance(one, str)]
    model = asked.body.get("model") or "omni-moderation-latest"
    return {"id": f"modr-{token_hex(12)}", "model": model, "results": [result] * (len(texts) or 1)}


def _models(asked: SideRequest) -> JsonObject:
    """With the fields of OpenAI, Anthropic and Google together, since they share the path."""

    def model(name: str) -> JsonObject:
        return {
            **{"id": name, "object": "model", "created": 0, "owned_by": "stand-in"},
            **{"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"},
            **{"name": f"models/{name}", "supportedGenerationMethods": ["generateContent"]},
        }

    if name := asked.named["model"]:
        return model(name)
    return _page(models := list(map(model, _LISTED))) | {"models": models}


def _response(asked: SideRequest) -> JsonObject | Problem:
    return KEPT.response(asked.named["id"]) or _not_found("Response", asked.named["id"])


def _conversation(asked: SideRequest) -> JsonObject | Problem:
    if not (id := asked.named["id"]):
        KEPT.put(id := f"conv_{token_hex(24)}", list(map(as_listed, asked.body.get("items") or ())))
    if (items := KEPT.recall(id)) is None:
        return _not_found("Conversation", id)
    if item_id := asked.named["item"]:
        if not (item := next((one for one in items if one["id"] == item_id), None)):
            return _not_found("Item", item_id)
        if asked.method == "GET":
            return dict(item)
        KEPT.put(id, [one for one in items if one is not item])
    elif asked.named["items"]:
        return _items(asked, id, items)
    elif asked.method == "DELETE":
        KEPT.forget(id)
        return {"id": id, "object": "conversation.deleted", "deleted": True}
    metadata = asked.body.get("metadata") or {}
    return {"id": id, "object": "conversation", "created_at": int(time()), "metadata": metadata}


def _items(asked: SideRequest, id: str, items: list[Any]) -> JsonObject:
    if asked.method == "POST":
        KEPT.put(id, items + (added := list(map(as_listed, asked.body["items"]))))
        return _page(added)
    items = items if asked.query.get("order") == "asc" else items[::-1]
    if after := asked.query.get("after"):
        items = items[[item["id"] for item in items].index(after) + 1 :]
    most = int(asked.query.get("limit", 20))
    return _page(items[:most], has_more=len(items) > most)


def _page(data: list[Any], *, has_more: bool = False) -> JsonObject:
    first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
    ends = {"first_id": first, "last_id": last, "has_more": has_more}
    return {"object": "list", "data": data, **ends}


def _not_found(what: str, id: str) -> Problem:
    return Problem(f"{what} with id '{id}' not found.", status=404)


_ROUTES = (
    SideRoute(
        "POST", r"(?:/deployments/(?P<model>[^/]+))?/embeddings", _openai_embeddings, "openai"
    ),
    SideRoute(
        "POST",
        r"/v1\w*/models/(?P<model>.+):(?:embedContent|batchEmbedContents)",
        _gemini_embeddings,
        "gemini",
    ),
    SideRoute("POST", r"/model/(?P<model>.*embed.*)/invoke", _bedrock_embeddings, "bedrock"),
    SideRoute("POST", "/moderations", _moderations, "openai"),
    SideRoute("GET", r"(?:/v1\w*)?/models(?:/(?P<model>[^/]+))?", _models),
    SideRoute("GET", r"/responses/(?P<id>[\w-]+)", _response, "responses"),
    # If a provider held the conversation, the recorder could not tell what the model was given.
    SideRoute(
        "GET POST DELETE",
        r"/conversations(?:/(?P<id>[\w-]+)(?P<items>/items(?:/(?P<item>[\w-]+))?)?)?",
        _conversation,
        "responses",
        is_sent_on=False,
    ),
)
