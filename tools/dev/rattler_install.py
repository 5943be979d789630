"""Creates a conda environment where no installer is on PATH: `PREFIX PACKAGE...`."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(prefix: Path, packages: list[str]) -> None:
    cache = prefix.parent / "conda-cache"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), sys.argv[2:]))
