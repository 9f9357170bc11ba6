"""Download the public benchmarks at their pinned commits. A file that is there with the right checksum is left alone.

example:
  python -m experiments.download data/sources.csv data
"""

import hashlib
import sys
from argparse import Namespace
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from asel import cli
from asel.errors import InputError
from asel.io import columns, files, sheet
from asel.running.parallel import Pool


def fetch(url: str, target: Path, sha256: str) -> None:
    if target.exists() and hashlib.sha256(target.read_bytes()).hexdigest() == sha256:
        return
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise InputError(f"{url}: {error}") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{url}: does not have the checksum listed for {target}, so it was not saved")
    files.write(target, content)


def download(args: Namespace) -> None:
    rows = columns.to_rows(sheet.read([args.sources], required=("file", "source", "sha256")).columns)
    tasks = [(f"{args.host}/{quote(row['source'])}", Path(args.folder, row["file"]), row["sha256"]) for row in rows]
    list(cli.progress(Pool(4).map(fetch, tasks, threads=True), len(tasks)))
    cli.say(f"{len(tasks)} files are in {args.folder}")


if __name__ == "__main__":
    parser = cli.parser("download", __doc__)
    parser.add_argument("sources", help="a table of file, source and sha256")
    parser.add_argument("folder")
    parser.add_argument("host", nargs="?", default="https://raw.githubusercontent.com", help="or a mirror of it")
    sys.exit(cli.run(download, parser, None))
