"""The styles, scripts and plotting library that the page carries inside itself."""

import base64
import re
from importlib.resources import files

from countflow.report.packing import compressed

# Plotly's licence, and its code inside a wrapper for module loaders.
WRAPPED = re.compile(rb'(/\*\*.*?\*/).{,500}?("use strict";var Plotly=.*)window\.Plotly = Plotly;', re.DOTALL)


def styles() -> list[str]:
    return list(_static(".css").values())


def import_map() -> dict[str, dict[str, str]]:
    """By which the scripts import each other, though the page is one file."""
    start = "data:text/javascript;charset=utf-8;base64,"
    scripts = _static(".js").items()
    return {
        "imports": {
            f"countflow/{name}": start + base64.b64encode(code.encode()).decode() for name, code in scripts
        }
    }


def packed_plotly() -> str:
    """Without the wrapper, for which a browser would parse all its megabytes a second time."""
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    parts = WRAPPED.match(script)
    return compressed(b"\n".join(parts.groups()) if parts else script)


def _static(suffix: str) -> dict[str, str]:
    found = sorted((files(__package__) / "static").iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(suffix): file.read_text("utf-8")
        for file in found
        if file.name.endswith(suffix)
    }
