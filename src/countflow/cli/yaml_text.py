"""Values as they stand on one line of YAML, so that a comment can follow."""

import re
from typing import Any

import yaml


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(flow, value))}]" if isinstance(value, list) else literal(value)


def literal(value: Any) -> str:
    """Text in quotes and on one line, so that it stays itself, in a comment too."""
    style = '"' if isinstance(value, str) else None
    dumped = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=float("inf"))
    return dumped.partition("\n")[0]


def scalar(text: str) -> str:
    """In quotes only where YAML might need them."""
    is_plain = re.fullmatch(r"[\w./~][\w./~+*() -]*", text) and not re.fullmatch(r"[\d\W_]+", text)
    return text if is_plain and yaml.safe_load(text) == text else literal(text)
