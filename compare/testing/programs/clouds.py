"""Credentials that cloud SDKs find by themselves, in files or on the network, and their dummies."""

import configparser
import contextlib
import functools
import json
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from compare.core.processes.leftovers import scratch
from compare.testing.programs.redirects import AWS_KEYS, DUMMY_KEY

_AWS_FILES = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
_AWS_ROLES = (
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
)
_GOOGLE = "GOOGLE_APPLICATION_CREDENTIALS"


@functools.cache
def file_holding(text: str) -> str:
    handle, path = tempfile.mkstemp(dir=scratch())
    with os.fdopen(handle, "w", encoding="utf-8") as file:
        file.write(text)
    return path


def dummies(environ: Mapping[str, str], named: Collection[str]) -> dict[str, str | None]:
    """The variables to set, and with None those to unset. Naming a cloud's variable spares it."""
    changes: dict[str, str | None] = {
        **dict.fromkeys(("KUBECONFIG", "NETRC"), file_holding("")),
        "AZURE_CONFIG_DIR": str(scratch() / "azure"),
        "HF_TOKEN_PATH": str(scratch() / "no-token"),
        "SSH_AUTH_SOCK": None,
    }
    if not {"AWS_PROFILE", *_AWS_FILES, *_AWS_ROLES} & set(named):
        changes |= {name: file_holding(_aws_dummy(environ, name)) for name in _AWS_FILES}
        changes |= dict.fromkeys(AWS_KEYS, DUMMY_KEY) | dict.fromkeys(_AWS_ROLES)
        changes["AWS_EC2_METADATA_DISABLED"] = "true"
    if not {_GOOGLE, "CLOUDSDK_CONFIG"} & set(named):
        changes |= {"CLOUDSDK_CONFIG": str(scratch() / "gcloud"), "NO_GCE_CHECK": "true"}
        if _GOOGLE in environ or _google_file(environ).exists():
            login = dict.fromkeys(("client_id", "client_secret", "refresh_token"), DUMMY_KEY)
            changes[_GOOGLE] = file_holding(json.dumps({"type": "authorized_user", **login}))
    return {name: value for name, value in changes.items() if name not in named}


def stored(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The settings in the clouds' own files, of which some are secret."""
    for variable in _AWS_FILES:
        for profile in _aws_file(environ, variable).values():
            yield from profile.items()
    yield _GOOGLE, str(_google_file(environ))


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def _google_file(environ: Mapping[str, str]) -> Path:
    folder = environ.get("CLOUDSDK_CONFIG") or _home(environ) / ".config" / "gcloud"
    return Path(folder, "application_default_credentials.json")


def _aws_file(environ: Mapping[str, str], variable: str) -> configparser.RawConfigParser:
    profiles = configparser.RawConfigParser(strict=False)
    usual = _home(environ) / ".aws" / _AWS_FILES[variable]
    with contextlib.suppress(configparser.Error, UnicodeError):
        profiles.read(Path(environ.get(variable) or usual).expanduser(), encoding="utf-8-sig")
    return profiles


def _aws_dummy(environ: Mapping[str, str], variable: str) -> str:
    """The same profiles, since an SDK fails on one that is named and missing."""
    profiles, lines = _aws_file(environ, variable), []
    for name in profiles.sections():
        lines += [f"[{name}]", *(f"{key.lower()} = {DUMMY_KEY}" for key in AWS_KEYS)]
        lines += [
            f"{k} = {v}" for k, v in profiles[name].items() if k in ("region", "endpoint_url")
        ]
    return "\n".join(lines)
