"""Which file in a lab's folder a word or a picture means."""

import tomllib
import unicodedata
from collections import defaultdict
from pathlib import Path

from ..model.errors import InputError

NAMES = "names.toml"
ENDINGS = {
    "sounds": (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".caf"),
    "pictures": (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
}


class OwnFiles:
    """Names are looked up among the files that are there, so none can lead out of the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.kinds = folder, [kind for kind in ENDINGS if (folder / kind).is_dir()]
        if not self.kinds:
            raise InputError(f"{folder} must be a folder that holds sounds/ or pictures/.")
        self._renamed = _read_names(folder / NAMES)
        self._users: dict[tuple[Path, str], str] = {}
        self._spellings: dict[str, list[tuple[str, Path]]] = defaultdict(list)
        for kind in self.kinds:
            for path in sorted(filter(Path.is_file, (folder / kind).rglob("*"))):
                name = _composed(path.relative_to(folder).as_posix())
                bare = (
                    name.removesuffix(path.suffix) if path.suffix.lower() in ENDINGS[kind] else name
                )
                for spelling in {name, bare}:
                    self._spellings[spelling.casefold()].append((spelling, path))

    def find(self, kind: str, names: list[str]) -> Path | None:
        """The one file called any of `names`, with or without its ending.

        Letter case counts only where it tells two files apart, on every system alike.
        """
        names = list(map(_composed, names))
        renamed = [self._renamed[name] for name in names if name in self._renamed]
        wanted = [f"{kind}/{name}" for name in renamed or names]
        alike = [entry for name in wanted for entry in self._spellings[name.casefold()]]
        paths = {path for name, path in alike if name in wanted} or {path for _, path in alike}
        if renamed and not paths:
            raise InputError(f"{self.folder / wanted[0]} is missing, but {NAMES} names it.")
        if len(paths) > 1:
            raise InputError(
                f"{names[0]!r} could mean {' or '.join(map(str, sorted(paths)))}. "
                f"Keep one of them, or say which in {self.folder / NAMES}."
            )
        for path in paths:
            if (other := self._users.setdefault((path, names[0].casefold()), names[0])) != names[0]:
                raise InputError(f"{path} cannot be both {other!r} and {names[0]!r}. Add a file.")
            return path
        return None


def _read_names(path: Path) -> dict[str, str]:
    try:
        names = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return {_composed(name): _composed(file) for name, file in names.items()}
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f'{path} must have lines like "dog" = "Hund 2.jpg": {error}.') from None


def _composed(name: str) -> str:
    """macOS may store an é as an e and an accent."""
    return unicodedata.normalize("NFC", name)
