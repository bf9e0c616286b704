import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated

import typer

from compare.cli import options
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

# Gradio reads these as it is imported. The first also turns off its version check.
_SWITCHES = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "GRADIO_VIBE_MODE": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def command(
    impl: options.Impls = None,
    profile: options.OneProfile = "hardened",
    model: options.ModelFlag = "standin",
    base_url: options.BaseUrl = None,
    wire: options.WireFlag = None,
    datos: options.Datos = None,
    payments: options.PaymentsFlag = "idempotent",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The loopback port; 0 takes any free one.")
    ] = 7860,
    rag: options.Rag = False,
    embeddings: options.Embeddings = None,
    timeout: options.Timeout = None,
) -> None:
    """Serve a chat page for one impl, or two side by side, until Ctrl-C."""
    if not find_spec("gradio"):
        raise InputError("the chat page needs Gradio; in the checkout, run: pip install -e '.[ui]'")

    import asyncio

    from compare.core.system.loopback import listen
    from compare.lab.airline.setup import set_up

    impls = options.choose(impl, None)
    variant = Variant(profile, stream=True, rag=rag or bool(embeddings))
    variant = options.with_model(
        options.with_timeout(variant, timeout), impls, model, wire, base_url
    )
    columns = options.able_columns(options.on_their_wires(impls, variant, wire))
    impls, wires = [one for one, _ in columns], {one.name: own.wire for one, own in columns}
    setup = set_up(variant, datos, base_url, embeddings=embeddings)
    setup = replace(setup, wires=wires, payments=payments)
    with listen(port) as listener:
        os.environ.update(_SWITCHES)
        from compare.lab.extras.ui.server import serve

        asyncio.run(serve(impls, setup, listener))
