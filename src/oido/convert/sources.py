"""Finds what a path, a short name or a Hugging Face id stands for, and fetches it."""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..core.errors import OidoError
from .catalogue import CATALOGUE, Licence, Published

MODELS = (".nemo", ".tnm", ".cact")
LANGUAGE_MODELS = (".tlm",)

# Ten times NVIDIA's small model, and far beyond what a board holds.
LARGEST = 600_000_000
TOO_LARGE = "it is too large a model: a board holds 15 million weights"

_HUB_ID = re.compile(r"(?:https://huggingface\.co/)?(\w[\w.-]*/\w[\w.-]*)/?(?::(.+))?")
# Under any other licence, or none, the user is asked first.
_COMMERCIAL = {"apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-4.0"}
_UNKNOWN = Licence("unknown", "The terms that the file came with hold for this copy too.")


@dataclass(frozen=True)
class Source:
    label: str
    """As the user gave it."""
    file: str
    licence: Licence
    published: Published | None = None
    repository: str | None = None
    revision: str | None = None
    contents: bytes | None = None
    """Of a local file."""

    @property
    def name(self) -> str:
        return self.published.name if self.published else PurePosixPath(self.file).stem

    def read(self) -> bytes:
        if self.contents is not None:
            return self.contents
        from huggingface_hub import hf_hub_download

        with _hub_errors(self.label):
            path = Path(hf_hub_download(str(self.repository), self.file, revision=self.revision))
        contents = _contents(self.label, path)
        if self.published and self.published.sha256 not in (None, _sha256(contents)):
            raise OidoError(
                f"{self.label}: {path} is not the file that this release knows (its SHA-256 "
                "differs); delete it and try again, or give its path if you trust it"
            )
        return contents


def _sha256(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


@contextlib.contextmanager
def _hub_errors(label: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise OidoError(f"{label}: ask for access on its page, then run `hf auth login`") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise OidoError(f"{label}: no such file, and no such model on Hugging Face") from error
    except Exception as error:
        # Its errors, and its HTTP library's, change from release to release.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise OidoError(
            f"{label}: can't get it from Hugging Face ({cause}); "
            "try again, or download the file yourself and give its path"
        ) from error


def _contents(label: str, path: Path) -> bytes:
    try:
        if path.stat().st_size <= LARGEST:
            with path.open("rb") as file:
                # A pipe or a device declares no size.
                if len(contents := file.read(LARGEST + 1)) <= LARGEST:
                    return contents
    except OSError as error:
        raise OidoError(f"{label}: {error.strerror}") from error
    raise OidoError(f"{label}: {TOO_LARGE}")


def _local(label: str) -> Source:
    path = Path(label)
    contents = _contents(label, path)
    digest = _sha256(contents)
    known = next((p for p in CATALOGUE.values() if digest == p.sha256 or path.name == p.file), None)
    return Source(label, path.name, known.licence if known else _UNKNOWN, known, contents=contents)


def _published(label: str, known: Published) -> Source:
    if not known.repository:
        raise OidoError(f"{label}: download {known.file} from NVIDIA's NGC, and give its path")
    return Source(label, known.file, known.licence, known, known.repository, known.revision)


def _only(label: str, files: Sequence[str], suffixes: tuple[str, ...]) -> str:
    match [file for file in files if file.endswith(suffixes)]:
        case []:
            raise OidoError(f"{label}: it has no {' or '.join(suffixes)} file")
        case [file]:
            return file
        case several:
            raise OidoError(f"{label}: choose {' or '.join(f'{label}:{f}' for f in several)}")


def _on_hub(label: str, repository: str, file: str | None, suffixes: tuple[str, ...]) -> Source:
    same = (p for p in CATALOGUE.values() if (p.repository or "").lower() == repository.lower())
    known = {published.file: published for published in same}
    if known and (file is None or file in known):
        return _published(label, known[file or _only(label, list(known), suffixes)])
    from huggingface_hub import HfApi

    with _hub_errors(label):
        info = HfApi().model_info(repository, timeout=30)
    file = file or _only(label, [sibling.rfilename for sibling in info.siblings or []], suffixes)
    name = str((info.card_data and info.card_data.get("license")) or "not stated")
    terms = f"It may forbid commercial use: see https://huggingface.co/{repository}."
    licence = Licence(name) if name in _COMMERCIAL else Licence(name, terms, needs_consent=True)
    # Its publisher's terms may be stricter than the card, which can be out of date.
    licence = next((published.licence for published in known.values()), licence)
    return Source(label, file, licence, repository=repository, revision=info.sha)


def find(label: str, suffixes: tuple[str, ...]) -> Source:
    """Downloads nothing yet, so that the licence can be shown first."""
    if label in CATALOGUE and not Path(label).is_file():
        return _published(label, CATALOGUE[label])
    hub_id = _HUB_ID.fullmatch(label)
    if hub_id and not Path(label).is_file() and not hub_id[1].endswith(MODELS + LANGUAGE_MODELS):
        return _on_hub(label, hub_id[1], hub_id[2], suffixes)
    if re.fullmatch(r"[\w-]+", label) and not Path(label).exists():
        raise OidoError(f"{label}: no such file, and no such name in `oido model list`")
    return _local(label)
