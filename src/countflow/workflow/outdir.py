"""What keeps `outdir` safe: from a second run, and from overwriting a file that countflow did not write.

Its hidden folder .countflow holds the locks, the list of files that countflow has written there, and a
token that says whose intermediate files the results were made from.
"""

import fcntl
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from countflow.errors import InputError, listed
from countflow.files import PathLike, read_json, write_json, write_text

_held: list[IO[str]] = []  # a lock lasts until its process ends, however that happens


@dataclass(frozen=True)
class Outdir:
    path: Path

    @property
    def _state(self) -> Path:
        return self.path / ".countflow"

    def _lock(self, name: str, mode: int) -> IO[str]:
        self._state.mkdir(parents=True, exist_ok=True)
        _held.append(file := (self._state / name).open("a+"))
        try:
            fcntl.flock(file, mode)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it to end, or choose another `outdir`."
            ) from None
        except OSError:  # some cluster file systems are mounted without locks
            pass
        return file

    def lock_for_run(self) -> None:
        """Refuse to start beside another run, and wait for any jobs that have outlived a killed one."""
        self._lock("run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
        self._lock("jobs.lock", fcntl.LOCK_EX).close()

    def lock_for_job(self) -> None:
        self._lock("jobs.lock", fcntl.LOCK_SH)

    def adopt(self, marker: PathLike) -> None:
        """Note, here and in the marker, that results now come from the marker's working directory."""
        token = secrets.token_hex(16)
        write_text(self._state / "token", token)
        write_text(marker, token)

    def is_adopted_by(self, marker: Path) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError):
            return (self._state / "token").read_bytes() == marker.read_bytes()
        return False

    def written(self) -> set[str]:
        """What countflow has written here or is about to, relative to the folder."""
        lists = self._state.glob("written/[!.]*.json")
        return {name for file in lists for name in read_json(file)}

    def written_besides(self, current: Collection[str]) -> list[str]:
        """What is still here from earlier configs."""
        return sorted(name for name in self.written().difference(current) if (self.path / name).exists())

    def claim(self, paths: Iterable[PathLike], claimant: str) -> None:
        """Record these paths as countflow's. Each job has a list of its own, so that none needs a lock."""
        names, written = set(self.relative(paths)), self.written()
        foreign = [self.path / name for name in sorted(names - written) if (self.path / name).exists()]
        if foreign:
            raise InputError(
                f"This run would replace {listed(foreign)}, which countflow has no record of writing. "
                "Move or delete what is in the way, or choose another `outdir`."
            )
        if not names <= written:
            file = self._state / "written" / f"{claimant}.json"
            earlier = read_json(file) if file.exists() else []
            write_json(file, sorted(names.union(earlier)))

    def relative(self, paths: Iterable[PathLike]) -> list[str]:
        return [Path(path).relative_to(self.path).as_posix() for path in paths]
