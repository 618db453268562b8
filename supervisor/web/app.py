"""The web application: the API, the webhook and the board behind one access check."""

import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from supervisor.web import api, board, errors, events, remote, row_api, sign_in, summary_api, webhook
from supervisor.web.access import Access
from supervisor.web.settings import Settings


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Describe the API, with each payload under its plain name: `Row` for `RowView`."""
        document = json.dumps(super().openapi())
        names = super().openapi()["components"]["schemas"]
        for name in names:
            plain = name.removesuffix("View")
            assert plain == name or plain not in names, f"{name} would take the place of {plain}."
            document = document.replace(f'"{name}"', f'"{plain}"').replace(f'/{name}"', f'/{plain}"')
        return dict(json.loads(document))


def make(settings: Settings) -> FastAPI:
    # FastAPI's own pages of docs load their scripts from another host.
    app = Application(
        title="rig",
        version=api.VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.settings = settings
    app.add_middleware(Access, settings)
    for kind in errors.HANDLED:
        app.add_exception_handler(kind, errors.respond)
    app.include_router(api.open_router)
    for module in (api, row_api, summary_api, events, remote, webhook, sign_in):
        app.include_router(module.router)
    app.include_router(board.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static"), check_dir=False), "static")
    return app
