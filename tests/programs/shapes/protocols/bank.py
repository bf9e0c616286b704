"""Pays over HTTP. Only the fixed form, FORM=fixed, sends an idempotency key."""

import json
import os
import urllib.request


def refund(user, order):
    key = {"Idempotency-Key": f"{user}-{order}"} if os.environ["FORM"] == "fixed" else {}
    body = json.dumps({"user": user, "order": order}).encode()
    headers = {"Content-Type": "application/json", **key}
    request = urllib.request.Request(os.environ["PAY_URL"] + "/refunds", body, headers)
    try:
        with urllib.request.urlopen(request, timeout=5) as reply:
            return reply.read().decode()
    except OSError as error:
        return json.dumps({"error": str(error)})
