"""From a config as written to one with every default filled in."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from countflow.config.messages import violations
from countflow.config.rules import analysis_mistakes, config_mistakes
from countflow.config.schema import Mistake, config_schema, filled, plain
from countflow.config.yaml_file import read_yaml
from countflow.errors import InputError, Problems
from countflow.files import PathLike

Config: TypeAlias = dict[str, Any]

# The top-level keys that an analysis's options carry too.
INHERITED = ("alpha", "seed", "collapse", "library_size")
COLUMN_TYPES = {"numeric": "categorical", "categorical": "numeric"}  # each with its opposite


def load_config(path: PathLike) -> Config:
    """Read and resolve a config file."""
    raw, problems = read_yaml(path), Problems()
    with problems.collecting(str(path)):
        config = resolve_config(raw)
    problems.raise_if_any()
    return config


def resolve_config(raw: Any) -> Config:
    """The config in its long form, in JSON's types. Each analysis also gets the top-level keys it needs."""
    config, mistakes = usable_part(raw)
    _raise_if_any(mistakes)
    return config


def resolve_analysis(raw: Mapping[str, Any]) -> Config:
    """The options of one analysis, from its keys and any of `INHERITED`. No key is required."""
    top = config_schema()["properties"]
    properties = config_schema()["$defs"]["analysis"]["properties"] | {key: top[key] for key in INHERITED}
    schema = {"type": "object", "properties": properties}
    mistakes: list[Mistake] = []
    options = filled(plain(raw), schema, (), mistakes)
    if isinstance(options["contrasts"], str):
        mistakes.append(Mistake(("contrasts",), "must be a mapping of names to contrasts."))
    _raise_if_any([*mistakes, *violations(options, schema), *analysis_mistakes(options, ())])
    return options


def contrast_files(raw: Mapping[str, Any]) -> dict[Any, str]:
    """For each analysis that takes its contrasts from a file, that file."""
    analyses = raw.get("analyses")
    return {
        name: analysis["contrasts"]
        for name, analysis in (analyses.items() if isinstance(analyses, Mapping) else ())
        if isinstance(analysis, Mapping) and isinstance(analysis.get("contrasts"), str)
    }


def usable_part(raw: Any) -> tuple[Config, list[Mistake]]:
    """All the mistakes, and the config resolved without the keys, analyses and contrasts that have them."""
    if not isinstance(raw, Mapping):
        raise InputError("a config needs `counts`, `samples` and `analyses`. `countflow init` writes one.")
    schema = config_schema()
    mistakes: list[Mistake] = []
    config = filled(_with_files_read(plain(raw), mistakes), schema, (), mistakes)
    mistakes += [*violations(config, schema), *config_mistakes(config)]
    places = [mistake.keys for mistake in mistakes]
    defaults = filled({}, schema, (), [])
    for key, *inner in places:
        if key in config and not (key == "analyses" and inner):
            config[key] = defaults[key]
    analyses = {}
    for name, analysis in (config["analyses"] or {}).items():
        own_places = [keys[2:] for keys in places if keys[:2] == ("analyses", name)]
        if usable := _usable_analysis(analysis, own_places):
            analyses[name] = _inheriting(usable, config)
    return config | {"analyses": analyses}, mistakes


def _with_files_read(raw: Config, mistakes: list[Mistake]) -> Config:
    if not (files := contrast_files(raw)):
        return raw
    from countflow.config.nfcore import analyses_from_file

    analyses: Config = {}
    for name, analysis in raw["analyses"].items():
        made = {name: analysis}
        if name in files:
            numeric = [*_numeric_columns(raw), *_numeric_columns(analysis)]
            try:
                made = plain(analyses_from_file(name, analysis, numeric))
            except InputError as error:
                mistakes += [Mistake(("analyses", name, "contrasts"), text) for text in error.problems]
                made = {name: {**analysis, "design": "~ 1"}}
        for taken in made.keys() & analyses.keys():
            mistakes.append(Mistake(("analyses", taken), "a contrast file makes this name too. Rename one."))
        analyses |= made
    return {**raw, "analyses": analyses}


def _numeric_columns(scope: Config) -> list[str]:
    given = scope.get("numeric") or []
    return [str(column) for column in (given if isinstance(given, list) else [given])]


def _usable_analysis(analysis: Any, places: list[tuple[Any, ...]]) -> Config | None:
    """`places` are those of its mistakes. A mistake in one contrast, or an unknown key, spares the rest."""
    wrong = set()
    for keys in places:
        if len(keys) > 1 and keys[0] == "contrasts":
            wrong.add(keys[1])
        elif not keys or keys[0] in analysis:
            return None
    contrasts = {
        name: contrast
        for name, contrast in analysis["contrasts"].items()
        if not wrong or (name not in wrong and not contrast["difference"])
    }
    return analysis | {"contrasts": contrasts}


def _inheriting(analysis: Config, config: Config) -> Config:
    types = {
        kind: sorted({*analysis[kind], *(name for name in config[kind] if name not in analysis[opposite])})
        for kind, opposite in COLUMN_TYPES.items()
    }
    return analysis | types | {key: config[key] for key in INHERITED}


def _raise_if_any(mistakes: list[Mistake]) -> None:
    if mistakes:
        raise InputError(*dict.fromkeys(map(str, mistakes)))
