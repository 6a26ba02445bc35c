"""`oido model convert` and `oido model list`, against a stand-in for Hugging Face."""

import hashlib
import io
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from huggingface_hub import constants

from oido.convert import conversion, sources
from oido.convert.catalogue import CATALOGUE
from oido.convert.check import BUILT_IN
from oido.model import BUNDLED, Model
from tests.convert.archives import archive, checkpoint, members, trained_state
from tests.convert.clips import SPANISH, clip_file
from tests.convert.hub import Hub
from tests.convert.tiny import CTC, LANGUAGE_MODEL, STREAMING, TRANSDUCER
from tests.whistle.models import random_cact, trained_cact

V2 = "lokutor-ai/oido-v2-realtime-int4"


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path_factory):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        settings = {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path_factory.mktemp("cache")),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        yield hub
        hub.shutdown()


@pytest.fixture
def out(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models" / "out.oido"


@pytest.fixture
def convert(oido, out, monkeypatch):
    def run(source, *options, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return oido("model", "convert", source, out, *options)

    return run


@pytest.fixture
def facts(oido, out):
    return lambda: dict(line.split(maxsplit=1) for line in oido("model", "info", out)[1])


@pytest.fixture
def refusal(convert, out):
    """The last line of a conversion that must fail, and leave the model that was there."""

    def run(*arguments, **keywords):
        out.write_bytes(b"OIDO, an earlier model")
        status, printed, errors = convert(*arguments, **keywords)
        assert (status, printed) == (1, [])
        assert [path.read_bytes() for path in out.parent.iterdir()] == [b"OIDO, an earlier model"]
        return errors[-1]

    return run


@pytest.fixture
def v2(hub, monkeypatch):
    """Tiny files in place of the published ones."""
    files = {"oido_v2b.tnm": STREAMING.read_bytes(), "oido_v2.tlm": LANGUAGE_MODEL.read_bytes()}
    hub.publish(V2, files)
    for name in ("v2b", "v2-lm"):
        digest = hashlib.sha256(files[CATALOGUE[name].file]).hexdigest()
        monkeypatch.setitem(CATALOGUE, name, replace(CATALOGUE[name], sha256=digest))
    return files


@pytest.mark.parametrize(
    ("source", "options", "decoder", "chunk"),
    [
        (CTC, [], "CTC", "the whole utterance"),
        (CTC, ["--language-model", LANGUAGE_MODEL], "CTC with a language model", None),
        (CTC, ["--bits", 4], "CTC", None),
        (TRANSDUCER, [], "transducer", "the whole utterance"),
        (STREAMING, [], "CTC", "640 ms"),
        (STREAMING, ["--chunk", 1280], "CTC", "1280 ms"),
        (STREAMING, ["--chunk", 0], "CTC", "the whole utterance"),
    ],
)
def test_a_converted_file_transcribes(oido, convert, out, facts, source, options, decoder, chunk):
    assert convert(source, *options)[0] == 0
    found = facts()
    assert (found["name"], found["decoder"]) == (source.stem, decoder)
    assert chunk in (None, found["chunk"])
    assert found["commands"].startswith("yes" if "CTC" in decoder else "no")
    (text,) = oido("transcribe", "--model", out, BUILT_IN["en"].audio)[1]
    assert text == BUILT_IN["en"].text


def test_converting_needs_neither_pytorch_nor_the_network(out):
    program = (
        "import sys; sys.modules.update(torch=None, scipy=None, huggingface_hub=None)\n"
        "from oido.cli import main; sys.exit(main())"
    )
    subprocess.run([sys.executable, "-c", program, "model", "convert", CTC, out], check=True)
    assert Model.load(out).name == "ctc"


def test_every_name_is_listed_with_its_licence(oido):
    _, (_, *rows), _ = oido("model", "list")
    assert [row.split()[0] for row in rows] == list(CATALOGUE)
    assert "CC BY 4.0" in rows[0]


def test_a_short_name_asks_and_then_brings_its_language_model(convert, hub, v2, facts):
    status, _, errors = convert("v2b", typed="y\n")
    assert status == 0
    assert errors[0].startswith("Licence of oido_v2b.tnm and oido_v2.tlm: CC BY-NC-SA 4.0. Non-")
    assert hub.downloads == [(file, CATALOGUE["v2b"].revision) for file in v2]
    assert facts()["decoder"] == "CTC with a language model"
    assert facts()["licence"] == "CC BY-NC-SA 4.0"


def test_a_second_conversion_downloads_nothing(convert, hub, v2, facts):
    assert convert(f"{V2}:oido_v2b.tnm", "--yes")[0] == 0
    hub.repositories.clear()
    assert convert("v2b", "--yes", "--language-model", "none")[0] == 0
    assert facts()["decoder"] == "CTC"


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_nothing_non_commercial_is_fetched_without_consent(refusal, hub, v2, typed):
    assert "v2b: licence not accepted" in refusal("v2b", typed=typed)
    assert "v2-lm: licence not" in refusal(CTC, "--language-model", "v2-lm", typed=typed)
    assert not hub.downloads


def test_a_local_copy_is_known_by_its_hash_or_its_name(refusal, convert, hub, v2, tmp_path):
    (tmp_path / "renamed").write_bytes(STREAMING.read_bytes())
    (tmp_path / "oido_es.tnm").write_bytes(CTC.read_bytes())
    for name in ("renamed", "oido_es.tnm"):
        assert "licence not accepted" in refusal(tmp_path / name)
        assert convert(tmp_path / name, "--yes")[0] == 0
    assert not hub.downloads


def test_a_file_that_is_not_the_pinned_one_is_refused(refusal, v2):
    v2["oido_v2b.tnm"] = CTC.read_bytes()
    assert "SHA-256 differs" in refusal("v2b", "--yes")


def test_a_permissive_model_is_taken_unasked(convert, hub, facts):
    known = CATALOGUE["nvidia-ctc"]
    hub.publish(known.repository, {known.file: CTC.read_bytes()})
    hub.publish("someone/tuned", {"README.md": b"", "tuned.nemo": CTC.read_bytes()}, "mit")
    for source, name, licence in (
        (known.repository, "nvidia-ctc", "CC BY 4.0"),
        ("someone/tuned", "tuned", "mit"),
        ("https://huggingface.co/someone/tuned", "tuned", "mit"),
    ):
        status, _, errors = convert(source)
        assert (status, facts()["name"], facts()["licence"]) == (0, name, licence)
        assert licence in errors[0]


@pytest.mark.parametrize("licence", ["cc-by-nc-4.0", "other", None])
def test_any_other_licence_is_asked_about(refusal, hub, licence):
    hub.publish("someone/tuned", {"tuned.nemo": CTC.read_bytes()}, licence)
    assert "licence not accepted" in refusal("someone/tuned")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["v3"], "no such name in `oido model list`"),
        (["missing/model.nemo"], "No such file"),
        (["someone/nothing"], "no such model on Hugging Face"),
        (["someone/empty"], "it has no .nemo or .tnm or .cact file"),
        (["someone/empty:gone.nemo"], "can't get it from Hugging Face"),
        ([V2], f"choose {V2}:oido_v2a.tnm or {V2}:oido_v2b.tnm"),
        (["transducer"], "from NVIDIA's NGC"),
        ([CTC.parent], "Is a directory"),
        ([BUNDLED], "is a .oido model already"),
        ([LANGUAGE_MODEL], "give it with --language-model"),
        ([BUILT_IN["en"].audio], "not a .nemo, .tnm or .cact model"),
        ([TRANSDUCER, "--language-model", LANGUAGE_MODEL], "has its own language model"),
        ([CTC, "--language-model", CTC], "not a .tlm language model"),
        ([CTC, "--chunk", 640], "not trained to stream"),
        ([STREAMING, "--chunk", 500], "a multiple of 80"),
        ([CTC, "--depth", 4], "only for Whistle"),
        ([CTC, "--language", "fr"], "give --sample"),
        ([CTC, "--language", "en,es"], "only Whistle can have several"),
        ([CTC, "--fit", "10kB"], "bytes at the least, more than 10,000"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_source(refusal, hub, arguments, cause):
    hub.publish("someone/empty", {"README.md": b""}, "mit")
    line = refusal(*arguments)
    assert line.startswith(f"oido: {arguments[0]}: ")
    assert cause in line


@pytest.mark.parametrize("source", [CTC, STREAMING])
def test_a_download_that_was_cut_off_is_refused(refusal, tmp_path, source):
    (tmp_path / "half").write_bytes(source.read_bytes()[:100_000])
    assert "cut off" in refusal(tmp_path / "half")


def test_a_huge_file_is_not_read(refusal, tmp_path):
    with (tmp_path / "large.nemo").open("wb") as file:
        file.truncate(100 << 30)
    assert "too large a model" in refusal(tmp_path / "large.nemo")


@pytest.mark.parametrize("source", ["someone/tuned", "/dev/zero"])
def test_a_download_and_a_stream_have_the_same_limit(refusal, hub, monkeypatch, source):
    monkeypatch.setattr(sources, "LARGEST", 1000)
    hub.publish("someone/tuned", {"tuned.nemo": CTC.read_bytes()}, "mit")
    assert "too large a model" in refusal(source)


def edited(tmp_path, change):
    state = trained_state()
    change(state)
    path = tmp_path / "edited.nemo"
    path.write_bytes(archive(members() | {"./model_weights.ckpt": checkpoint(state)}))
    return path


def test_a_model_that_mishears_the_sample_is_not_written(refusal, tmp_path):
    def transpose(state):
        name = "encoder.pre_encode.conv.2.weight"
        state[name] = state[name].transpose(0, 1)

    assert f"for {BUILT_IN['en'].text!r}" in refusal(edited(tmp_path, transpose))


def test_a_model_that_shrinking_has_spoilt_is_not_written(refusal, monkeypatch):
    monkeypatch.setattr(conversion, "shrunk", lambda e, _: replace(e, blocks=e.blocks[:1]))
    assert "it was right in 8 bits" in refusal(CTC, "--bits", 4)


def test_a_model_has_the_language_of_the_sample_that_it_understands(convert, out, monkeypatch):
    assert (convert(CTC)[0], Model.load(out).languages) == (0, ("en",))
    assert (convert(CTC, "--language", "es")[0], Model.load(out).languages) == (0, ("es",))
    monkeypatch.setitem(BUILT_IN, "en", replace(BUILT_IN["en"], text="words that it never learnt"))
    assert (convert(CTC)[0], Model.load(out).languages) == (0, ("es",))


def test_a_sample_of_ones_own_checks_any_language(convert, refusal, out):
    options = "--language", "gl", "--sample", clip_file(SPANISH[0])
    assert "it heard" in refusal(CTC, *options, "outra cousa")
    assert convert(CTC, *options, f"¡{SPANISH[0].title()}!")[0] == 0
    assert Model.load(out).languages == ("gl",)


@pytest.mark.parametrize("languages", ["", "es", "de", "nl,en"])
def test_whistle_keeps_the_languages_asked_for(convert, facts, tmp_path, languages):
    (source := tmp_path / "whistle.cact").write_bytes(trained_cact())
    assert convert(source, *["--language", languages] * bool(languages))[0] == 0
    found = facts()
    assert found["language"] == (languages.replace(",", " ") or "en de fr es it nl pl")
    assert (found["decoder"], found["licence"]) == ("Whistle", "Apache-2.0")


def test_whistle_is_checked_too(refusal, tmp_path):
    (source := tmp_path / "babbler.cact").write_bytes(random_cact())
    assert "it heard" in refusal(source)
    assert "it heard" in refusal(source, "--language", "de")
    assert "not for Whistle" in refusal(source, "--bits", 4)
    assert "layers, not 9" in refusal(source, "--depth", 9)


def test_fit_gives_up_no_more_than_it_must(convert, out):
    sizes = []
    for options in ([], ["--bits", 4]):
        convert(CTC, *options)
        sizes.append(out.stat().st_size)
    between = sum(sizes) // 2
    assert convert(CTC, "--fit", hex(between))[0] == 0
    assert sizes[1] < between - 5000 < out.stat().st_size <= between
    assert (convert(CTC, "--fit", "8.1MB")[0], out.stat().st_size) == (0, sizes[0])


def test_only_a_model_is_ever_overwritten(oido, out):
    out.write_bytes(LANGUAGE_MODEL.read_bytes())
    for target, cause in ((out, "is no .oido model"), (out.parent / "no" / "folder", "No such")):
        status, _, (error,) = oido("model", "convert", CTC, target)
        assert (status, error.startswith(f"oido: {target}: "), cause in error) == (1, True, True)
    assert out.read_bytes() == LANGUAGE_MODEL.read_bytes()
