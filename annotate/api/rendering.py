"""Response bodies."""

from typing import Any

from pydantic_core import to_json
from rest_framework.renderers import JSONRenderer
from rest_framework.utils.encoders import JSONEncoder

_other_types = JSONEncoder().default


class BodyRenderer(JSONRenderer):
    """JSON, from a quicker writer than the standard library's."""

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else to_json(data, fallback=_other_types, inf_nan_mode="null")
