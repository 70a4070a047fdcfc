"""An ontology from an OBO file, and the propagation of annotations to ancestors.

Annotations hold for a term's ancestors over is_a and part_of alone: what regulates a process, or has a part,
is not thereby involved in it (https://geneontology.org/docs/ontology-relations/).
"""

import re
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from countflow.errors import InputError
from countflow.inputs.files import text_blocks
from countflow.stats.set_index import SetIndex

_LINE = re.compile(
    r"\n(\[|id:|name:|namespace:|is_a:|relationship: *(?:part_of|BFO:0000050) |is_obsolete:|alt_id:"
    r"|replaced_by:|data-version:|default-namespace:)(.*)"
)
_ESCAPE = re.compile(r"\\(.)")


@dataclass(slots=True)
class _Stanza:
    id: str = ""
    name: str = ""
    namespace: str = ""
    is_obsolete: bool = False
    parents: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()
    replacements: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ontology:
    """The terms that are not obsolete."""

    release: str
    ids: tuple[str, ...]
    names: tuple[str, ...]
    namespaces: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]
    positions: dict[str, int]  # also of alternative ids, and of obsolete terms that have one replacement
    obsolete: frozenset[str]  # those without


def _read_stanzas(path: str) -> tuple[dict[str, str], list[_Stanza]]:
    header: dict[str, str] = {}
    terms: list[_Stanza] = []
    term = _Stanza()  # one that is not in `terms` swallows the header and the stanzas of relations
    for tag, value in chain.from_iterable(_LINE.findall("\n" + block) for block in text_blocks(path)):
        word = (value.split(None, 1) or [""])[0]
        match tag:
            case "[":
                term = _Stanza()
                if word == "Term]":
                    terms.append(term)
            case "id:":
                term.id = word
            case "name:":
                term.name = value.partition(" ! ")[0].strip()
            case "namespace:":
                term.namespace = word
            case "alt_id:":
                term.alternatives += (word,)
            case "replaced_by:":
                term.replacements += (word,)
            case "is_obsolete:":
                term.is_obsolete = word == "true"
            case "data-version:" | "default-namespace:":
                header[tag[:-1]] = word
            case _:  # is_a and part_of
                term.parents += (word,)
    return header, [term for term in terms if term.id]


def read_obo(path: str) -> Ontology:
    header, stanzas = _read_stanzas(path)
    terms = [term for term in stanzas if not term.is_obsolete]
    if not terms:
        raise InputError(
            f"{path} has no [Term] stanza. Give an ontology in OBO format, such as go-basic.obo."
        )
    positions = {other: i for i, term in enumerate(terms) for other in term.alternatives}
    positions |= {term.id: i for i, term in enumerate(terms)}
    # `replaced_by` is meant to be followed automatically; `consider` needs a curator.
    replaced = {
        old: term.replacements[0] if len(term.replacements) == 1 else ""
        for term in stanzas
        if term.is_obsolete
        for old in (term.id, *term.alternatives)
    }
    while found := {
        old: positions[new] for old, new in replaced.items() if old not in positions and new in positions
    }:
        positions |= found
    _refuse_if_cut_short(path, stanzas, positions.keys() | replaced.keys())
    return Ontology(
        release=header.get("data-version", "").removeprefix("releases/"),
        ids=tuple(term.id for term in terms),
        names=tuple(_ESCAPE.sub(lambda found: found[1], term.name) or term.id for term in terms),
        namespaces=tuple(term.namespace or header.get("default-namespace", "") for term in terms),
        parents=tuple(tuple(positions[p] for p in term.parents if p in positions) for term in terms),
        positions=positions,
        obsolete=frozenset(replaced.keys() - positions.keys()),
    )


def _refuse_if_cut_short(path: str, stanzas: list[_Stanza], known: set[str]) -> None:
    """Links to other ontologies may dangle, but not those within this one."""
    for term in stanzas:
        for parent in term.parents:
            if parent not in known and parent.partition(":")[0] == term.id.partition(":")[0]:
                raise InputError(
                    f"{path}: {term.id} has the parent {parent}, which the file lacks. "
                    "The file seems to be cut short; download it again."
                )


def propagate(ontology: Ontology, direct: SetIndex) -> SetIndex:
    """`direct` has a set for each term. In the result, a term also holds the genes of its descendants."""
    terms = np.arange(len(ontology.ids))
    children = np.repeat(terms, [len(parents) for parents in ontology.parents])
    parents = np.array([parent for each in ontology.parents for parent in each], int)
    edges = np.concatenate([parents, terms]), np.concatenate([children, terms])
    descendants = csr_array((np.ones(len(edges[0]), bool), edges), shape=(len(terms), len(terms)))
    # Each product doubles the reach. This ends on cycles too.
    while (further := descendants @ descendants).nnz > descendants.nnz:
        descendants = further
    genes = descendants @ direct.matrix().astype(bool)
    genes.sort_indices()
    return SetIndex(genes.indptr.astype(np.int64), genes.indices.astype(np.int32), direct.gene_count)
