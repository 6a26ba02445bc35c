"""Lists of recordings: tab-separated, with a header and no quoting."""

import csv
from pathlib import Path

from ..core.errors import OidoError


def read_rows(manifest: Path) -> list[dict[str, str]]:
    try:
        with manifest.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
            reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
            stripped = ({name: row[name].strip() for name in reader.fieldnames} for row in reader)
            rows = [row for row in stripped if row.get("file")]
    except OSError as error:
        raise OidoError(f"{manifest}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise OidoError(f"{manifest}: not tab-separated text in UTF-8") from error
    if not rows:
        raise OidoError(
            f"{manifest}: lists no recordings under a tab-separated, unquoted `file` heading"
        )
    return rows
