"""Where cuelab keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The folder named by `CUELAB_CACHE`, or else the user's own cache folder."""
    return Path(os.environ.get("CUELAB_CACHE") or user_cache_path("cuelab"))
