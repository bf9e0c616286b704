"""Finds the user's secrets, and keeps them out of all that we print or save."""

import base64
import contextlib
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Self
from urllib.parse import quote, quote_plus, unquote

from dotenv import dotenv_values

from compare.core.wire.hiding import HIDDEN
from compare.testing.programs import clouds
from compare.testing.programs.redirects import DUMMY_KEY

ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:[sr]k_(?:live|test)_\w{10,}|sk-(?=[\w-]*\d)[\w-]{20,}|whsec_\w{16,}"
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{16,}"
    r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|(?:hf|gsk|npm)_[A-Za-z0-9]{30,}|lsv2_\w{30,}"
    r"|SG\.[\w-]{16,}\.[\w-]{16,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s\\+/=:,]+(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    re.ASCII,
)
"""Keys whose issuers mark them, so that they are known wherever they stand."""
_PASSWORDS = (
    re.compile(r"://[^/\s:@]*:([^/\s]+)@"),
    re.compile(r"(?i)(?:password|pwd)(?:=|\": ?\")([^\s;&\"']+)"),
)
_TOKENS = (
    re.compile(r"://([^/\s:@]{16,}):?@"),
    re.compile(r"(?i)\b(?:Bearer|Basic)(?: |%20)([\w.~+/=-]{8,})"),
    re.compile(r"(?i)(?:key|token|secret|\bsig|signature)(?:=|: |\": ?\")([^\s;&,\"']{8,})"),
    re.compile(r"(?:hooks\.slack\.com/services|/api/webhooks|/hooks/catch)/([\w/-]{16,})"),
    re.compile(r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)"),
)
PASSWORD_NAME = re.compile(r"(?i)(PASSWORD|PASSWD|_PASS|_PWD|_PW|(?<=REDISCLI)_AUTH)$")
_SECRET_NAME = re.compile(
    r"(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|PASSCODE|CREDENTIAL)S?(_|\d*$)"
    r"|(^|_)(SK|RK|PSK|PAT|TOK|CREDS?|MNEMONIC)(_|\d*$)"
    r"|(^|_)(AUTH|AUTHORIZATION|COOKIES?|JWT|BEARER|PASS|PIN|HMAC|SALT|PEPPER|SIGNATURE)\d*$"
)
_COUNT_NAME = re.compile(r"(?i)(TOKEN|KEY)S(_|$)")
_OPAQUE = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z])(?=.{20})(?:[\w-]*[A-Za-z0-9]{16}[\w+/=,.:-]*|[A-Za-z0-9+/]{32,}=+"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})",
    re.ASCII,
)
"""A value that no person made up. It is a secret, unless its name says what else it is."""
_OPAQUE_NAME = re.compile(
    r"(?i)^(_|$)|(^|_)(S?IDS?|UUID|SHA\d*|COMMIT|REF|REV|REVISION|HASH|DIGEST|VERSION|MODEL|TAG"
    r"|BRANCH|IMAGE|PATH|FILE|HOSTNAME|TRACEPARENT)(_|$)|^PYTEST_"
)
_SETTING_NAME = re.compile(
    r"(?i)_(URL|URI|ENDPOINT|HOST|PORT|PREFIX|LIMIT|BUDGET|TTL|NAME|HEADER|MODE|TYPE|DIR|FIELD"
    r"|ALGORITHM|REGION|EXPIRY|ENCODING|BACKEND|PROVIDER)$"
    r"|(PUBLIC|PUBLISHABLE|PARTITION|SORT|ROUTING|CACHE|IDEMPOTENCY|PROJECT|GIT_CONFIG)_KEY"
    r"|(MON|HOT|TUR)KEY"
)
_SWITCH = re.compile(r"(?i)true|false|yes|no|on|off|none|null|\d{1,3}|")
# Hiding these would garble ordinary text, and they give nothing away.
_PLACEHOLDER = re.compile(
    r"(?s).{0,5}|[a-z]{6}|(?i:postgres(ql)?|password|changeme|example|testing|default|unused"
    rf"|placeholder|localhost|development|production|[\w.-]{{0,20}}{DUMMY_KEY})"
)
_SETTING = re.compile(r"[A-Za-z -]{1,15}|[\d.]{1,7}|[~./].*|\w[\w+]*://.*")
_URL_PASSWORD = re.compile(r"(://[^/\s:@\"]{0,100}:)[^/\s@\"]{1,200}@")
_LOGIN = re.compile(r"://([^/\s:@]*:[^/\s]+)@")
_LONGEST_OPAQUE = 4096
_LONGEST_FILE = 20_000
_USUAL_FILES = (".env.development.local", ".env.local", ".env.development", ".env")
_FILE_NAME = re.compile(r"\.env(\..+)?|.+\.env")
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def has_secret_name(name: str) -> bool:
    is_secret = _SECRET_NAME.search(name) or PASSWORD_NAME.search(name)
    return bool(is_secret and not _SETTING_NAME.search(name))


def names_secret_file(name: str, value: str) -> bool:
    is_path = re.search(r"(?i)_(FILE|PATH)$", name) or re.fullmatch(r"[~./].*\.\w{2,4}", value)
    return bool(has_secret_name(name) and (is_path or name == "GOOGLE_APPLICATION_CREDENTIALS"))


def passwords_in(value: str) -> list[str]:
    """Those of a URL or a connection string."""
    return [found for pattern in _PASSWORDS for found in pattern.findall(value)]


def secrets_in(name: str, value: str) -> Iterator[str]:
    """The whole value if its name or its form says so, and each part that looks like a secret."""
    value = value.strip()
    is_count = _COUNT_NAME.search(name) and re.fullmatch(r"[\d_.]{1,9}[kKmM]?", value)
    if has_secret_name(name):
        if not (is_count or _SWITCH.fullmatch(value) or names_secret_file(name, value)):
            yield value
            yield from (key for key in re.findall(r"[^\s,;\"'\[\]]{12,}", value) if _is_opaque(key))
    elif _is_opaque(value) and not (_OPAQUE_NAME.search(name) or _SETTING_NAME.search(name)):
        yield value
    yield from passwords_in(value)
    for pattern in (ISSUED, *_TOKENS):
        yield from pattern.findall(value)


def _is_opaque(value: str) -> bool:
    return len(value) < _LONGEST_OPAQUE and bool(_OPAQUE.fullmatch(value))


def is_telling(secret: str) -> bool:
    return not _PLACEHOLDER.fullmatch(secret)


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        spelt = {spelling for v in set(values) if is_telling(v) for spelling in _spellings(v)}
        self._spellings = sorted(spelt, key=len, reverse=True)

    @classmethod
    def of(
        cls,
        environ: Mapping[str, str],
        named: Iterable[str] = (),
        folder: Path | None = None,
        words: Iterable[str] = (),
        more: Iterable[str] = (),
    ) -> Self:
        """Those of `environ`, of the `.env` files round `folder`, and of the clouds' own files.

        `named` are variables that the user has called secret, and `words` the program's commands.
        """
        folder, named, words = folder or Path.cwd(), set(named), list(words)
        in_files = [(name, value) for name, value, _ in dotenv_settings(folder, words)]
        # `--api-key VALUE` in a command is as good as a variable.
        flags = pairwise(words)
        given = [(f.replace("-", "_"), v) for f, v in flags if f[:2] == "--" and "{" not in v]
        found = list(more)
        for name, value in (*environ.items(), *in_files, *clouds.stored(environ), *given):
            found += [*secrets_in(name, value), *_LOGIN.findall(value)]
            if name in named and not _SETTING.fullmatch(value):
                found.append(value.strip())
            if names_secret_file(name, value):
                found += _in_file(folder / value)
        found += [secret for word in words if "{" not in word for secret in secrets_in("", word)]
        return cls(found)

    def hide(self, text: str) -> str:
        if len(text) < 6:
            return text
        for spelling in self._spellings:
            text = text.replace(spelling, HIDDEN)
        text = ISSUED.sub(HIDDEN, text)
        return _URL_PASSWORD.sub(rf"\1{HIDDEN}@", text) if "@" in text else text


def _spellings(secret: str) -> Iterator[str]:
    """As it stands in a URL, a Basic header, a Python error, and JSON inside JSON."""
    raw = secret.encode(errors="replace")
    yield from (quote(raw, safe=""), quote(raw), quote_plus(raw))
    yield from (base64.b64encode(login).decode() for login in (raw, raw + b":"))
    for text in (secret, unquote(secret), repr(secret)[1:-1], secret.replace("/", r"\/")):
        for is_ascii in (True, False):
            once = json.dumps(text, ensure_ascii=is_ascii)[1:-1]
            yield from (text, once, json.dumps(once, ensure_ascii=is_ascii)[1:-1])
    yield from (line for line in secret.splitlines() if len(line) >= 40)


def _in_file(file: Path) -> list[str]:
    with contextlib.suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size < _LONGEST_FILE:
            text = file.read_text(encoding="utf-8-sig").strip()
            return [text, *secrets_in("", text)]
    return []


def dotenv_settings(folder: Path, words: Iterable[str] = ()) -> list[tuple[str, str, bool]]:
    """Each name and value in a `.env` file, and whether loaders read that file unasked.

    Those that win come first. `words` are the program's commands.
    """
    named = [folder / word.rpartition("=")[2] for word in words]
    places = [folder]
    files = {path: True for path in named if _FILE_NAME.fullmatch(path.name)}
    for path in named:
        with contextlib.suppress(OSError, ValueError):
            # A loader looks beside the script, and a module is named as `app.main:server`.
            module = folder / path.name.partition(":")[0].replace(".", "/")
            scripts = [file for file in (path, Path(f"{module}.py")) if file.is_file()]
            places += [path] if path.is_dir() else [file.parent for file in scripts]
    around = dict.fromkeys(near for place in places for near in (place, *place.resolve().parents))
    files |= {place / name: True for place in around for name in _USUAL_FILES}
    for place in places:
        others = [*place.glob(".env.*"), *place.glob("*.env")]
        files |= {f: False for f in others if f not in files and f.suffix not in _TEMPLATES}
    return [(*pair, is_usual) for file, is_usual in files.items() for pair in _read_dotenv(file)]


def _read_dotenv(file: Path) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(OSError, ValueError):
        if file.is_file():
            text = io.StringIO(file.read_text(encoding="utf-8-sig", errors="replace"))
            for name, value in dotenv_values(stream=text).items():
                if value and "=" not in name and "\0" not in name + value:
                    yield name, value
