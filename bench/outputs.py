"""Checks an output's path before the runs, and replaces the file only with a complete one."""

import os
from pathlib import Path


def output_path(text: str, suffix: str) -> Path:
    path = Path(os.path.realpath(text))
    if Path(text).suffix.lower() != suffix:
        raise ValueError(f"'{text}' does not end in {suffix}: give a name that does")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}: make it, or give another path")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise ValueError(f"you may not write in {path.parent}: give another path")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not an ordinary file: give another path")
    return path


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".bench-{os.getpid()}.tmp")
    try:
        draft.write_text(text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
