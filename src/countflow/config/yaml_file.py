"""YAML as Snakemake parses it, except that a key written twice is an error."""

import re
from pathlib import Path
from typing import Any

import yaml

from countflow.errors import InputError
from countflow.files import PathLike
from countflow.wording import joined

# In an indent or after a key. Text that is copied from a web page has them.
NO_BREAK_SPACE = re.compile(rb"^ *(?:[\w.-]+: *)?\xc2\xa0")


def read_yaml(path: PathLike) -> Any:
    try:
        text = Path(path).read_bytes()
        _refuse_no_break_spaces(text, path)
        repeats = _repeated_keys(yaml.compose(text, yaml.SafeLoader), set())
        document = yaml.safe_load(text)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: this is not valid YAML ({error.problem}). Indent with spaces, and put quotes "
            "around values that hold ': ' or start with a sign such as *, { or `."
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as YAML ({str(error).splitlines()[0]}).") from None
    if repeats:
        raise InputError(*(f"{path}, {repeat}" for repeat in repeats))
    return document


def _refuse_no_break_spaces(text: bytes, path: PathLike) -> None:
    lines = [str(number) for number, line in enumerate(text.splitlines(), 1) if NO_BREAK_SPACE.match(line)]
    if lines:
        raise InputError(
            f"{path}: YAML does not take a no-break space for a space. Type the spaces anew on "
            f"{'line' if len(lines) == 1 else 'lines'} {joined(lines)}."
        )


def _repeated_keys(node: yaml.Node | None, visited: set[int]) -> list[str]:
    if id(node) in visited or not isinstance(node, yaml.CollectionNode):
        return []
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [repeat for item in node.value for repeat in _repeated_keys(item, visited)]
    repeats: list[str] = []
    first: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if (earlier := first.setdefault(str(key.value), key)) is not key:
            repeats.append(
                f"line {key.start_mark.line + 1}: '{key.value}' is on line {earlier.start_mark.line + 1} "
                "too, and only the later one would count. Remove or rename one."
            )
        repeats += _repeated_keys(value, visited)
    return repeats
