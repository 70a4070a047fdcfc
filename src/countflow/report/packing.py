"""The page's data as compressed pieces, which static/data.js unpacks only when they are needed.

A piece is JSON or an array. Equal pieces are stored once, so plots can share their genes' names and values.
"""

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from countflow.report.charts import Chart, Cloud

SHORTEST_PIECE = 64  # items; shorter arrays and lists stay inside their JSON
SIGNIFICANT_BITS = 12  # of a plotted value: finer than a pixel
SMALLEST_STEP = 2.0**-14  # of a value that is read as a number: four decimals


def compressed(data: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    packer = zlib.compressobj(level=5, strategy=strategy)
    return base64.b64encode(packer.compress(data) + packer.flush()).decode()


class Pieces:
    def __init__(self) -> None:
        self.stored: dict[str, str] = {}
        self._names: dict[tuple[str, ...], dict[str, Any]] = {}

    def add(self, value: Any) -> str:
        """The id of the piece that holds the value."""
        text = json.dumps(self._plain(value), separators=(",", ":"), allow_nan=False).encode()
        key = _key(text)
        if key not in self.stored:
            self.stored[key] = compressed(text)
        return key

    def array(self, values: np.ndarray, *, exact: bool = False) -> dict[str, Any]:
        """A reference to an array. An exact one keeps four decimals, and serves equal ones added later."""
        whole = values.dtype.kind in "biu"
        key = _key(values.dtype.str.encode() + values.tobytes())
        kind = _narrowest(values) if whole else np.dtype("<f4")
        if key not in self.stored:
            narrow = values.astype(kind) if whole else _rounded(values, exact)
            # All first bytes, then all second bytes: like bytes side by side compress better.
            planes = narrow.reshape(-1, 1).view(np.uint8).T
            self.stored[key] = compressed(planes.tobytes(), zlib.Z_RLE)
        return {"$piece": key, "type": kind.name}

    def _plain(self, value: Any) -> Any:
        if isinstance(value, str | int):
            return value
        if is_dataclass(value):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            if isinstance(value, Chart):
                parts |= {"limits": value.limits(), "legend": value.legend()}
            if isinstance(value, Cloud):
                parts["diameters"] = value.diameters()
            return self._plain({"kind": type(value).__name__, **parts})
        if isinstance(value, Mapping):
            return {key: self._plain(item) for key, item in value.items()}
        if isinstance(value, np.ndarray):
            return self.array(value) if value.size >= SHORTEST_PIECE else self._plain(value.ravel().tolist())
        if isinstance(value, list | tuple):
            if len(value) >= SHORTEST_PIECE and isinstance(value[0], str):
                return self._shared_names(tuple(value))
            return [self._plain(item) for item in value]
        if isinstance(value, np.generic):
            value = value.item()
        return None if isinstance(value, float) and not math.isfinite(value) else value

    def _shared_names(self, names: tuple[str, ...]) -> dict[str, Any]:
        if names not in self._names:
            text = json.dumps(names, separators=(",", ":")).encode()
            self.stored[_key(text)] = compressed(text)
            self._names[names] = {"$piece": _key(text)}
        return self._names[names]


def _key(data: bytes) -> str:
    return "p" + hashlib.sha256(data).hexdigest()[:16]


def _narrowest(values: np.ndarray) -> np.dtype:
    low, high = values.min(initial=0), values.max(initial=0)
    kinds = [np.dtype(name) for name in ("u1", "<u2", "<i4")]
    return next((k for k in kinds if np.iinfo(k).min <= low and high <= np.iinfo(k).max), np.dtype("<f8"))


def _rounded(values: np.ndarray, exact: bool) -> np.ndarray:
    """Trailing zero bits cost next to nothing once compressed."""
    if exact:
        return (np.round(values / SMALLEST_STEP) * SMALLEST_STEP).astype("<f4")
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**SIGNIFICANT_BITS), exponents - SIGNIFICANT_BITS).astype("<f4")
