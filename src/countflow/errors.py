"""The one error that means "the input is wrong", as opposed to "countflow is wrong"."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """One or more problems, each saying what is wrong, where, and what to do. Shown without a traceback."""

    @property
    def problems(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return f"{len(self.problems)} problems:\n" + "\n".join(f"- {problem}" for problem in self.problems)


class Problems:
    """Gathers the errors of independent checks, so that the user can mend them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, *problems: str) -> None:
        self.found += [problem for problem in dict.fromkeys(problems) if problem not in self.found]

    @contextmanager
    def collecting(self, where: str = "") -> Iterator[None]:
        """Keep an InputError raised inside, with `where` in front of each of its problems."""
        try:
            yield
        except InputError as error:
            self.add(*(f"{where}: {problem}" if where else problem for problem in error.problems))

    def raise_if_any(self) -> None:
        if self.found:
            raise InputError(*self.found)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The sentence " Did you mean 'X'?" for the nearest known name, or nothing if none is near."""
    by_folded = {str(candidate).casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, cut short where there are many."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
