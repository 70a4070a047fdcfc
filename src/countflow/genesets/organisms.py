"""Fetches an organism's Gene Ontology files and gene names, once, into a cache.

Beside each file lies a record of its address, release and checksum, so that every later run uses the same
bytes.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from countflow.cache import cache_root
from countflow.errors import InputError
from countflow.files import read_json, replacing, write_json
from countflow.genesets.annotations import is_gaf
from countflow.genesets.ontology import read_obo
from countflow.genesets.types import Download, OrganismFiles
from countflow.inputs.files import text_lines
from countflow.provenance import checksum

ONTOLOGY = "https://current.geneontology.org/ontology/go-basic.obo"
# The names since June 2026: https://github.com/geneontology/go-announcements/issues/1153
ANNOTATION = "https://current.geneontology.org/annotations/gaf/{}.gaf.gz"
GENE_INFO = "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/{}.gene_info.gz"
ORGANISMS = {
    "human": ("HUMAN-uniprot", "Mammalia/Homo_sapiens"),
    "mouse": ("MOUSE-mod", "Mammalia/Mus_musculus"),
    "rat": ("RAT-mod", "Mammalia/Rattus_norvegicus"),
    "zebrafish": ("DANRE-mod", "Non-mammalian_vertebrates/Danio_rerio"),
    "fly": ("DROME-mod", "Invertebrates/Drosophila_melanogaster"),
    "worm": ("CAEEL-mod", "Invertebrates/Caenorhabditis_elegans"),
    "yeast": ("YEAST-mod", "Fungi/Saccharomyces_cerevisiae"),
    "arabidopsis": ("ARATH-mod", "Plants/Arabidopsis_thaliana"),
}
PATIENCE = 30  # seconds without an answer
HEADER_LINES = 200

_GAF_DATE = re.compile(r"^!\s*(?:date[- ]generated|generated):\s*(\d{4}-\d\d-\d\d)", re.I | re.M)


def _ontology_release(path: str) -> str:
    return read_obo(path).release


def _annotation_release(path: str) -> str:
    if not is_gaf(path):
        raise InputError("it is not a GAF file.")
    lines = text_lines(path)
    date = _GAF_DATE.search("\n".join(islice(lines, HEADER_LINES)))
    for _ in lines:  # a packed file that is cut short fails only at its end
        pass
    return date[1] if date else ""


def _gene_info_release(path: str) -> str:
    """NCBI names no release, so it is the date of the latest change to a record."""
    lines = text_lines(path)
    columns = next(lines, "").strip().split("\t")
    if columns[0] != "#tax_id" or "Modification_date" not in columns:
        raise InputError("it is not an NCBI gene_info file.")
    at = columns.index("Modification_date")
    return max(("".join(line.split("\t")[at : at + 1]).strip() for line in lines), default="")


_RELEASE_OF = {
    "ontology": _ontology_release,
    "annotation": _annotation_release,
    "gene_info": _gene_info_release,
}


@dataclass(frozen=True)
class _Wanted:
    kind: str
    url: str
    path: Path

    @property
    def record(self) -> Path:
        return self.path.with_name(f"{self.path.name}.json")

    def describe(self, file: Path, url: str) -> Download:
        """Reads the whole file, so that a broken one is never recorded."""
        return Download(str(self.path), url, _RELEASE_OF[self.kind](str(file)) or "unknown", checksum(file))


def _download(wanted: _Wanted, recorded: Download | None) -> Download:
    import pooch

    with replacing(wanted.path) as temporary:
        pooch.HTTPDownloader(timeout=PATIENCE)(wanted.url, str(temporary), None)
        try:
            found = wanted.describe(temporary, wanted.url)
        except InputError as error:
            reason = str(error).replace(str(temporary), wanted.path.name)
            raise ConnectionError(f"what arrived cannot be used: {reason}") from error
        if recorded and found.sha256 != recorded.sha256:
            raise InputError(
                f"{wanted.path} (release {recorded.release}) is gone, and {wanted.url} now serves another "
                f"file (release {found.release}). Restore it, or delete {wanted.record} to accept the new "
                "one."
            )
    return found


def _obtain(wanted: _Wanted) -> Download:
    recorded = None
    if wanted.record.exists():
        recorded = Download(str(wanted.path), **read_json(wanted.record))
    if not wanted.path.exists():
        found = _download(wanted, recorded)
    elif recorded is None:
        try:
            found = wanted.describe(wanted.path, "")
        except InputError as error:
            raise InputError(f"{wanted.path} cannot be used: {error} Replace it, or delete it.") from error
    elif checksum(wanted.path) == recorded.sha256:
        return recorded
    else:
        raise InputError(
            f"{wanted.path} has changed since it was recorded (release {recorded.release}). "
            f"Delete it to fetch it again, or delete {wanted.record} to accept it as it is."
        )
    write_json(wanted.record, {"url": found.url, "release": found.release, "sha256": found.sha256})
    return found


def addresses(name: str, mirror: str | None = None) -> dict[str, str]:
    """By kind of file. A mirror is one folder that holds the files under their makers' names."""
    annotation, gene_info = ORGANISMS[name]
    urls = ONTOLOGY, ANNOTATION.format(annotation), GENE_INFO.format(gene_info)
    return {
        kind: f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}" if mirror else url
        for kind, url in zip(_RELEASE_OF, urls, strict=True)
    }


def _wanted(organism: Mapping[str, Any]) -> list[_Wanted]:
    name = organism["method"]
    folder = Path(organism["cache"] or cache_root() / "organisms").expanduser().absolute() / name
    urls = addresses(name, organism["mirror"] or os.environ.get("COUNTFLOW_MIRROR"))
    return [_Wanted(kind, url, folder / url.rpartition("/")[2]) for kind, url in urls.items()]


def cached_organism(organism: Mapping[str, Any]) -> OrganismFiles | None:
    """The files, if none has to be downloaded."""
    return fetch_organism(organism) if all(each.path.exists() for each in _wanted(organism)) else None


def fetch_organism(organism: Mapping[str, Any]) -> OrganismFiles:
    """`organism` is the config's: `method` (its name), `mirror` and `cache`. Cached files need no network."""
    name, files = organism["method"], _wanted(organism)
    found = {}
    for wanted in files:
        try:
            found[wanted.kind] = _obtain(wanted)
        except OSError as error:  # which the errors of `requests` are too
            missing = "".join(f"\n  {each.url}" for each in files if not each.path.exists())
            raise InputError(
                f"organism: {name}: could not fetch {wanted.url} ({_in_short(error)}). Try again; or set "
                f"`organism: {{method: {name}, mirror: URL, cache: FOLDER}}`; or get these files elsewhere "
                f"and put them into {wanted.path.parent}:{missing}"
            ) from error
    return OrganismFiles(name, **found)


def _in_short(error: BaseException) -> str:
    """The network libraries wrap a plain reason, such as "Connection refused", in layers of their own."""
    while not isinstance(error, ConnectionError) and (inner := error.__cause__ or error.__context__):
        error = inner
    return str(error).rstrip(".")
