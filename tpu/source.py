"""Packs the working tree for the workers."""

import io
import os
import subprocess
import tarfile

from tpu.messages import LaunchError


def packed_working_tree() -> bytes:
    """Archives every file that git doesn't ignore, as it is now, committed or not."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    output = subprocess.run(listing, capture_output=True).stdout
    names = sorted(filter(os.path.lexists, set(os.fsdecode(output).split("\0"))))
    if "setup.cfg" not in names:
        raise LaunchError(
            "the launcher uploads the files that git lists, and there are none: run `git init`"
        )
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in names:
            archive.add(name, recursive=False)
        # A run records its commit, and the workers get no repository to ask.
        describing = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        if commit := subprocess.run(describing, capture_output=True).stdout:
            entry = tarfile.TarInfo("COMMIT")
            entry.size = len(commit)
            archive.addfile(entry, io.BytesIO(commit))
    return packed.getvalue()
