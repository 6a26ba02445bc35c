"""The published models that have a short name, and the terms that come with them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Licence:
    name: str
    terms: str = ""
    needs_consent: bool = False


@dataclass(frozen=True)
class Published:
    name: str
    repository: str | None
    file: str
    licence: Licence
    summary: str
    megabytes: float
    """Once converted, with no options."""
    language: str | None = "en"
    sha256: str | None = None
    revision: str | None = None
    language_model: str | None = None
    """The name of the one it gets by default. No board has room for one beside 14 MB."""


_NVIDIA = Licence("CC BY 4.0", "Credit NVIDIA.")
_NGC = Licence("NGC terms of use", "They are those that you accepted to download it from NVIDIA.")
_LOKUTOR = Licence(
    "CC BY-NC-SA 4.0",
    "Non-commercial use only, converted copies too. Any business use needs Lokutor's written "
    "licence, and its output may not train a commercial model. Credit Lokutor and NVIDIA.",
    needs_consent=True,
)

_INT8, _SPANISH = "lokutor-ai/oido-ctc-small-int8", "lokutor-ai/oido-es-ctc-small-int8"
_V2, _V2_REVISION = "lokutor-ai/oido-v2-realtime-int4", "7cd4c5a5e942e691a572000b1952386c9fad5c80"

_ALL = (
    Published(
        "nvidia-ctc",
        "nvidia/stt_en_conformer_ctc_small",
        "stt_en_conformer_ctc_small.nemo",
        _NVIDIA,
        "NVIDIA's Conformer-CTC Small",
        14.2,
        revision="f879b51de584983383de815ce87d25469b2abbf3",
    ),
    Published(
        "transducer",
        None,
        "stt_en_conformer_transducer_small.nemo",
        _NGC,
        "NVIDIA's Conformer-Transducer Small, from a local file",
        15.7,
    ),
    Published(
        "conformer-int8",
        _INT8,
        "nemo8.tnm",
        _LOKUTOR,
        "Lokutor's 8-bit copy of nvidia-ctc",
        14.2,
        sha256="452e332e21f46f161e383a1f26f36294785b2782cb3252928841dd7e6480c68b",
    ),
    Published(
        "conformer-int4",
        "lokutor-ai/oido-ctc-small-int4",
        "nemo4.tnm",
        _LOKUTOR,
        "Lokutor's 4-bit model, with conformer-lm",
        9.7,
        language_model="conformer-lm",
    ),
    Published(
        "stream-int8",
        "lokutor-ai/oido-ctc-small-stream-int8",
        "oido_stream.tnm",
        _LOKUTOR,
        "Lokutor's streaming model",
        14.2,
        sha256="d815ad97ab3def101a267531db0778395c7e8eab9c09571ae4cabca71f5faa11",
    ),
    Published(
        "v2a",
        _V2,
        "oido_v2a.tnm",
        _LOKUTOR,
        "Lokutor's fast streaming model, with v2-lm",
        8.6,
        revision=_V2_REVISION,
        language_model="v2-lm",
    ),
    Published(
        "v2b",
        _V2,
        "oido_v2b.tnm",
        _LOKUTOR,
        "Lokutor's fastest streaming model, with v2-lm",
        6.9,
        sha256="9e8b40913f532fb44b716a1f882f38b3b21e220713e417899aba32ace8c35066",
        revision=_V2_REVISION,
        language_model="v2-lm",
    ),
    Published(
        "spanish",
        _SPANISH,
        "oido_es.tnm",
        _LOKUTOR,
        "Lokutor's Spanish streaming model",
        14.2,
        "es",
    ),
    Published(
        "whistle",
        "Cactus-Compute/whistle",
        "whistle.cact",
        Licence("Apache-2.0"),
        "Cactus Compute's Whistle, in en, de, fr, es, it, nl and pl",
        17.2,
        language=None,
        sha256="b6e02f048568ac5d01a2042556c658061e699acbc0aa2a1439f52f3d461dffeb",
        revision="b358ddadd89b7a713b5aa131f23032d3cca1b251",
    ),
    Published(
        "conformer-lm",
        _INT8,
        "nemo_lm.tlm",
        _LOKUTOR,
        "language model for nvidia-ctc, conformer-int8, -int4 and stream-int8",
        1.3,
        sha256="00f174f83ad70d865301304fd51897839c542d6f887f8e93e4e1b83938566a1f",
    ),
    Published(
        "v2-lm",
        _V2,
        "oido_v2.tlm",
        _LOKUTOR,
        "language model for v2a and v2b",
        1.3,
        sha256="8329a4c94992653f6d1592be1d7747f2d3009473767d0d25c81c17a72af91283",
        revision=_V2_REVISION,
    ),
    Published(
        "spanish-lm", _SPANISH, "oido_es.tlm", _LOKUTOR, "language model for spanish", 1.3, "es"
    ),
)

CATALOGUE = {published.name: published for published in _ALL}
