"""Any model over HTTP, with a page to try it on."""

import importlib.util

from textwren.errors import missing_extra

if not all(map(importlib.util.find_spec, ("fastapi", "httptools", "uvicorn"))):
    raise missing_extra("Serving a model needs FastAPI and Uvicorn", "server")

from textwren.server.app import create_app

__all__ = ["create_app"]
