"""The files behind `gene_sets`. Planning a run imports this, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any


def gene_set_files(config: Mapping[str, Any]) -> list[str]:
    files = []
    for source in config["gene_sets"].values():
        files += [source] if isinstance(source, str) else [source["ontology"], source["annotation"]]
    return list(dict.fromkeys(files))
