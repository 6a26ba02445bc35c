"""The options that choose a model and a grammar."""

import argparse
import logging
from pathlib import Path

from ..core.errors import OidoError
from ..engine import Grammar
from ..grammar_cache import cached_grammar
from ..model import Model

_LOGGER = logging.getLogger(__name__)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="M", help="a .oido file (default: bundled)")
    parser.add_argument(
        "--home",
        type=Path,
        metavar="HOME.yaml",
        help="areas, floors and entities, for Home Assistant's own sentences",
    )
    parser.add_argument(
        "--sentences",
        type=Path,
        action="append",
        default=[],
        metavar="S.yaml",
        help="custom sentences in Home Assistant's format; may be repeated",
    )


def load(args: argparse.Namespace) -> tuple[Model, Grammar | None]:
    model = Model.load(args.model)
    if not args.home and not args.sentences:
        return model, None
    hearing = model.hearing
    if not hearing.takes_commands and (args.sentences or not hearing.takes_names):
        option = "--sentences" if args.sentences else "--home"
        raise OidoError(f"{hearing.refusal(str(model.path))}; leave out {option}")
    grammar, warnings = cached_grammar(model, args.home, args.sentences)
    for warning in warnings:
        _LOGGER.warning("%s", warning)
    return model, grammar
