"""AWS Signature Version 4, for those who have access keys and no Bedrock API key."""

import hmac
import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import quote

from yarl import URL

from compare.shared.errors import InputError

_REGION = r"[a-z]{2}(?:-[a-z]+)+-\d+"


def region_from_env() -> str:
    region = (os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "").strip()
    if region and not re.fullmatch(_REGION, region):
        raise InputError("AWS_REGION (or AWS_DEFAULT_REGION) is no region. Write it like us-east-1")
    return region or "us-east-1"


@dataclass(frozen=True)
class AccessKeys:
    key_id: str
    secret: str = field(repr=False)
    session_token: str = field(repr=False)

    def __call__(self, url: URL, body: bytes) -> dict[str, str]:
        """The headers that sign a POST of this body."""
        moment = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        named = re.search(rf"\.({_REGION})\.", url.host or "")
        scope = [moment[:8], named[1] if named else region_from_env(), "bedrock", "aws4_request"]
        headers = {"host": url.host_port_subcomponent or "", "x-amz-date": moment}
        if self.session_token:
            headers["x-amz-security-token"] = self.session_token
        query = sorted(f"{quote(k, safe='')}={quote(v, safe='')}" for k, v in url.query.items())
        listed, names = "".join(f"{k}:{v}\n" for k, v in headers.items()), ";".join(headers)
        request = ["POST", quote(url.raw_path), "&".join(query), listed, names, _digest(body)]
        text = ["AWS4-HMAC-SHA256", moment, "/".join(scope), _digest("\n".join(request).encode())]
        key = f"AWS4{self.secret}".encode()
        for step in (*scope, "\n".join(text)):
            key = hmac.digest(key, step.encode(), "sha256")
        credential = f"Credential={self.key_id}/{text[2]}, SignedHeaders={names}"
        return headers | {"authorization": f"{text[0]} {credential}, Signature={key.hex()}"}


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
