"""Serves the page in the runner's own event loop, where the workers and airlines live."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from compare.core.system.terminal import progress
from compare.lab.airline.setup import AirlineSetup
from compare.lab.extras.ui.lobby import Lobby
from compare.lab.extras.ui.page import Page
from compare.lab.impls.folders import Impl


async def serve(impls: Sequence[Impl], setup: AirlineSetup, listener: socket.socket) -> None:
    async with Lobby(impls, setup) as lobby:
        # An open page never ends its event stream, so shutdown cuts it, which is no error.
        config = uvicorn.Config(_app(lobby), log_level="critical", timeout_graceful_shutdown=0)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        progress("Open that address in a browser. Ctrl-C stops the page.")
        await uvicorn.Server(config).serve([listener])
        # Uvicorn raises Ctrl-C again as it returns. It must land here, not in the clean-up.
        await asyncio.sleep(0)


def _app(lobby: Lobby) -> FastAPI:
    app = FastAPI(openapi_url=None)
    # Another site must not reach the user's model by pointing its own name at loopback.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    gr.mount_gradio_app(
        app,
        Page(lobby).blocks,
        "/",
        server_name="127.0.0.1",
        theme=gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"]).set(
            button_primary_background_fill="*primary_700"
        ),
        css_paths=Path(__file__).with_name("page.css"),
        head=f"<script>{Path(__file__).with_name('page.js').read_text('utf-8')}</script>",
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        max_file_size=1,
        ssr_mode=False,
        mcp_server=False,
    )
    return app
