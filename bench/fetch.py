#!/usr/bin/env python3
"""Download the public measurements at their pinned commits, check them, and convert them.

The sample tables land in data/measured, where score.py and scripts/demo look for them.
docs/how-it-works/data.md credits their authors and gives their licences. Standard library only.
"""

import argparse
import hashlib
import json
import sys
import urllib.parse
import urllib.request
from pathlib import Path

import prepare

HERE = Path(__file__).resolve().parent
GITHUB = "https://raw.githubusercontent.com"


class FetchError(Exception):
    pass


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fetch_file(url: str, expected: str, destination: Path) -> None:
    if destination.is_file() and sha256(destination.read_bytes()) == expected:
        return
    print(f"fetching {url}", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            content = reply.read()
    except OSError as error:
        raise FetchError(f"{url}: {error}\n  Check the network, or pass --mirror") from error
    if sha256(content) != expected:
        raise FetchError(f"{url}: its SHA-256 is {sha256(content)}, but it must be {expected}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(destination.name + ".partial")
    partial.write_bytes(content)
    partial.replace(destination)


def fetch_all(sources: Path, mirror: Path | None, upstream: Path) -> None:
    for source in json.loads(sources.read_text()):
        folder = source["repository"].replace("/", "+")
        remote = f"{GITHUB}/{source['repository']}/{source['commit']}"
        root = (mirror / folder).resolve().as_uri() if mirror else remote
        for name, digest in source["sha256"].items():
            fetch_file(f"{root}/{urllib.parse.quote(name)}", digest, upstream / folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parent / "data", help="where to write")
    parser.add_argument("--mirror", type=Path, help="a copy of data/upstream to read instead")
    args = parser.parse_args()
    try:
        fetch_all(HERE / "sources.json", args.mirror, args.data / "upstream")
        prepare.convert(args.data / "upstream", args.data / "measured")
    except (FetchError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"the sample tables are in {args.data / 'measured'}", file=sys.stderr)


if __name__ == "__main__":
    main()
