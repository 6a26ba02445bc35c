"""Scores Oído, Whisper tiny.en and PocketSphinx on the same clips, and prints Markdown tables."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from oido.audio import Samples, read_samples
from oido.core.grammar.reader import Reader
from oido.core.grammar.spelling import Speller
from oido.core.result import Kind, Reason, Result
from oido.engine import Recognizer
from oido.evaluation.conditions import AS_RECORDED, BABBLE, NOISY, ROOM, Condition, other_talkers
from oido.evaluation.manifest import read_rows
from oido.evaluation.scoring import CommandScorer, Row, score_words
from oido.grammar_cache import cached_grammar
from oido.model import Model
from oido.transcription import transcribe_live, transcribe_whole

from .graph import WordGraph
from .rivals import Remembered, Sphinx, Whisper, spelled_out

HOUSEHOLD = Condition(12)
# Each count, and the total of which it is a share.
COMMAND_SHARES = {"right": "commands", "wrong": "commands", "acted_on": "unrelated"}


@dataclass(frozen=True)
class Contest:
    systems: dict[str, Callable[[Samples], Result]]
    score: Callable[[Row, Result], Counter[str]]


@dataclass(frozen=True)
class Clips:
    title: str
    folders: Sequence[Path]
    every: int = 1
    conditions: Sequence[Condition] = (AS_RECORDED,)
    noises: Sequence[Samples] = ()

    def __iter__(self) -> Iterator[tuple[Condition, Row, Samples]]:
        """The very samples that `oido eval` would score."""
        for folder in self.folders:
            rows = read_rows(folder / "manifest.tsv")
            files = [folder / row["file"] for row in rows]
            for index in tqdm(range(0, len(rows), self.every), self.title, leave=False):
                samples = read_samples(files[index])
                for condition in self.conditions:
                    added = other_talkers(files, index) if condition.babble else self.noises
                    yield condition, rows[index], condition.apply(samples, added, index)


def command_contest(model: Model, home: Path | None, sentences: Sequence[Path] = ()) -> Contest:
    grammar, _ = cached_grammar(model, home, sentences)
    recognizer, reader = Recognizer(model), Reader(grammar.data, model.units)
    graph = WordGraph(reader)
    whisper, sphinx = Remembered(Whisper()), Remembered(Sphinx(graph))

    def obeyed(text: str) -> Result:
        if sentence := reader.command(text):
            return Result(Kind.COMMAND, sentence.text, Reason.ACCEPTED)
        return Result(Kind.NONE, "", Reason.NO_MATCH)

    def corrected(text: str) -> Result:
        return obeyed(text if reader.command(text) else graph.nearest(text))

    systems: dict[str, Callable[[Samples], Result]] = {
        "Oído": lambda samples: transcribe_live(recognizer, grammar, [samples]),
        "Whisper": lambda samples: obeyed(spelled_out(whisper(samples))),
        "Whisper, corrected": lambda samples: corrected(spelled_out(whisper(samples))),
        "PocketSphinx": lambda samples: obeyed(sphinx(samples)),
    }
    return Contest(systems, CommandScorer(reader, Speller(), sentences))


def word_contest(model: Model) -> Contest:
    recognizer, whisper, sphinx = Recognizer(model), Remembered(Whisper()), Remembered(Sphinx(None))

    def free(text: str) -> Result:
        return Result(Kind.FREE, spelled_out(text), Reason.NO_GRAMMAR)

    systems: dict[str, Callable[[Samples], Result]] = {
        "Oído": lambda samples: transcribe_whole(recognizer, None, [samples]),
        "Whisper": lambda samples: free(whisper(samples)),
        "PocketSphinx": lambda samples: free(sphinx(samples)),
    }
    return Contest(systems, score_words)


def print_table(trials: Sequence[tuple[Contest, Clips]], shares: dict[str, str]) -> None:
    names = list(trials[0][0].systems)
    print(f"| Recordings | Condition | Measure | {' | '.join(names)} |")
    print("|---" * (3 + len(names)) + "|")
    for contest, clips in trials:
        counts: dict[tuple[Condition, str], Counter[str]] = defaultdict(Counter)
        for condition, row, samples in clips:
            for name, system in contest.systems.items():
                counts[condition, name].update(contest.score(row, system(samples)))
        for condition in clips.conditions:
            columns = [counts[condition, name] for name in names]
            for total in dict.fromkeys(shares.values()):
                measures = [measure for measure in shares if shares[measure] == total]
                if size := columns[0][total]:
                    cells = [
                        "; ".join(f"{100 * column[measure] / size:.1f}" for measure in measures)
                        for column in columns
                    ]
                    what = f"% {'; '.join(measures).replace('_', ' ')}, of {size:,}"
                    print(f"| {clips.title} | {condition} | {what} | {' | '.join(cells)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("speech", type=Path, help="holds coffee, satellite, test-clean, test-other and noise")
    add("--model", type=Path, help="a .oido file (default: bundled)")
    add("--every-command", type=int, default=1, metavar="N", help="odd, so both noises are used")
    add("--every-sentence", type=int, default=1, metavar="N", help="the same, for LibriSpeech")
    args = parser.parse_args()
    model, speech = Model.load(args.model), args.speech
    clean, other = speech / "test-clean", speech / "test-other"
    cafe, dishes = (read_samples(speech / "noise" / f"{name}.opus") for name in ("cafe", "dishes"))

    coffee = command_contest(model, None, [speech / "coffee" / "sentences.yaml"])
    home = command_contest(model, speech / "satellite" / "home.yaml")
    noisy = ([AS_RECORDED, *NOISY], [cafe, dishes])
    trials = [
        (coffee, Clips("Coffee orders", [speech / "coffee"], args.every_command, *noisy)),
        (home, Clips("Satellite", [speech / "satellite"])),
        (home, Clips("LibriSpeech", [clean, other], args.every_sentence)),
    ]
    print_table(trials, COMMAND_SHARES)

    words = word_contest(model)
    rooms = ([AS_RECORDED, HOUSEHOLD, BABBLE, ROOM], [dishes])
    trials = [
        (words, Clips("test-clean", [clean], args.every_sentence, *rooms)),
        (words, Clips("test-other", [other], args.every_sentence)),
    ]
    print_table(trials, {"word_errors": "words"})


if __name__ == "__main__":
    main()
