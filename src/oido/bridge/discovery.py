"""Lets Home Assistant find the bridge, by zeroconf."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address

import ifaddr
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from oido.core.errors import OidoError

_TYPE = "_wyoming._tcp.local."


@asynccontextmanager
async def announced(host: str, port: int) -> AsyncIterator[None]:
    """Announces the addresses that `host` stands for, and withdraws them afterwards."""
    addresses = [host]
    if ip_address(host).is_unspecified:
        own = [ip.ip for card in ifaddr.get_adapters() for ip in card.ips if isinstance(ip.ip, str)]
        addresses = [address for address in own if not ip_address(address).is_loopback]
    if all(ip_address(address).is_loopback for address in addresses):
        raise OidoError("--zeroconf needs an address on the network, as --uri tcp://0.0.0.0:10300")
    name = f"oido-{socket.gethostname().partition('.')[0][:40]}-{port}"
    service = AsyncServiceInfo(
        _TYPE, f"{name}.{_TYPE}", port, server=f"{name}.local.", parsed_addresses=addresses
    )
    async with AsyncZeroconf(interfaces=addresses) as zeroconf:
        await zeroconf.async_register_service(service, allow_name_change=True)
        yield
