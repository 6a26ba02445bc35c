"""Replace the model on a device, over the network or USB."""

import argparse
import asyncio
from pathlib import Path

from tqdm import tqdm

from oido.links import URI_HELP, add_key_option, connect_once
from oido.links.address import Address, parse_address
from oido.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", type=Path, help="default: the bundled model")
    parser.add_argument("--device", required=True, metavar="URI", help=URI_HELP)
    add_key_option(parser)


def run(args: argparse.Namespace) -> int:
    asyncio.run(_install(Model.load(args.model), parse_address(args.device, args.key_file)))
    return 0


async def _install(model: Model, address: Address) -> None:
    data = bytes(model.data)
    async with connect_once(address) as device:
        with tqdm(total=len(data), unit="B", unit_scale=True, leave=False, disable=None) as bar:
            sent = await device.install_model(data, model.hash, lambda n: bar.update(n - bar.n))
    print(f"{device.info.name} {'now' if sent else 'already'} has {model.name}")
