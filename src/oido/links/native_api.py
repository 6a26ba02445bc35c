"""Link messages over ESPHome's native API."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from aioesphomeapi.client import APIClient
from aioesphomeapi.core import (
    APIConnectionError,
    EncryptionPlaintextAPIError,
    InvalidEncryptionKeyAPIError,
    RequiresEncryptionAPIError,
    ResolveAPIError,
    TimeoutAPIError,
)

from oido.core.device import Exchange
from oido.core.link import ACTION, LinkError, action_arguments, action_reply

from .address import KEY_VARIABLE, NetworkAddress

_CONNECT_S = 10.0


@asynccontextmanager
async def open_native_api(address: NetworkAddress, lost: asyncio.Event) -> AsyncIterator[Exchange]:
    client = APIClient(address.host, address.port, client_info="Oído", noise_psk=address.key)

    async def on_stop(expected: bool) -> None:
        lost.set()

    async def exchange(request: bytes) -> bytes:
        with _link_errors():
            arguments = action_arguments(request)
            response = await client.execute_service(action, {**arguments}, return_response=True)
        assert response is not None
        return action_reply(response.error_message)

    try:
        with _link_errors():
            async with asyncio.timeout(_CONNECT_S):
                await client.connect(on_stop, login=True, log_errors=False)
                _, actions = await client.list_entities_services()
        try:
            (action,) = (action for action in actions if action.name == ACTION)
        except ValueError:
            raise LinkError("this ESPHome device has no `oido:` in its YAML") from None
        yield exchange
    finally:
        await client.disconnect(force=True)


@contextmanager
def _link_errors() -> Iterator[None]:
    try:
        yield
    except RequiresEncryptionAPIError:
        raise LinkError(f"it needs its encryption key: use --key-file or ${KEY_VARIABLE}") from None
    except InvalidEncryptionKeyAPIError:
        raise LinkError("the encryption key is not this device's") from None
    except EncryptionPlaintextAPIError:
        raise LinkError("it uses no encryption, but was given a key") from None
    except ResolveAPIError:
        raise LinkError("no device answers to that name; try its IP address") from None
    except TimeoutError, TimeoutAPIError:
        raise LinkError("the device doesn't answer") from None
    except APIConnectionError as error:
        # The library's own words for this are a list of Python objects.
        cause = error.__cause__
        if isinstance(cause, OSError) and cause.errno and cause.errno > 0:
            raise LinkError(f"no connection: {os.strerror(cause.errno)}") from None
        raise LinkError(str(error)) from None
