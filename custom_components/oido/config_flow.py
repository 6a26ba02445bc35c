"""Set-up, reconfiguration and options. Devices are reached through ESPHome, so nothing is typed."""

import asyncio
from collections.abc import Iterable
from typing import Any

import probatio
from homeassistant.config_entries import ConfigFlow, ConfigFlowResult, OptionsFlow
from homeassistant.const import CONF_DEVICES, CONF_NAME
from homeassistant.core import callback
from homeassistant.helpers import selector
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo

from . import private
from .assistants import async_switch_to_oido
from .const import CONF_IGNORED, CONF_PRONUNCIATIONS, CONF_SOUNDS_LIKE, DOMAIN, LOGGER, NAME
from .core.device import Device
from .core.hearing import Hearing
from .core.link import Info, LinkError
from .hub import OidoConfigEntry
from .private import Node

CONF_ASSISTANT = "assistant"

_PRONUNCIATIONS = selector.ObjectSelector(
    selector.ObjectSelectorConfig(
        fields={
            CONF_NAME: {"required": True, "selector": {"text": {}}},
            CONF_SOUNDS_LIKE: {"required": True, "selector": {"text": {}}},
        },
        multiple=True,
        label_field=CONF_NAME,
        description_field=CONF_SOUNDS_LIKE,
        translation_key=CONF_PRONUNCIATIONS,
    )
)


class OidoConfigFlow(ConfigFlow, domain=DOMAIN):
    VERSION = 1

    def __init__(self) -> None:
        self._satellites: list[tuple[Node, Hearing]] = []

    @staticmethod
    @callback
    def async_get_options_flow(config_entry: OidoConfigEntry) -> OptionsFlow:
        return OidoOptionsFlow()

    @property
    def _nodes(self) -> dict[str, Node]:
        return {node.mac: node for node in private.async_get_nodes(self.hass) if node.action}

    async def async_step_zeroconf(self, discovery_info: ZeroconfServiceInfo) -> ConfigFlowResult:
        """Any ESPHome device has announced itself, as they all do after a restart."""
        await self.async_set_unique_id(DOMAIN)
        self._abort_if_unique_id_configured()
        self.context["title_placeholders"] = {CONF_NAME: NAME}
        return await self.async_step_user()

    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        if not (nodes := self._nodes):
            return self.async_abort(reason="no_devices")
        errors = {}
        if user_input is not None:
            chosen = [node for mac, node in nodes.items() if mac in user_input[CONF_DEVICES]]
            infos = await asyncio.gather(*map(_async_get_info, chosen))
            if any(infos):
                self._satellites = [
                    (node, info.hearing)
                    for node, info in zip(chosen, infos, strict=True)
                    if user_input[CONF_ASSISTANT] and info and info.sends_frames
                ]
                return self.async_create_entry(title=NAME, data=self._data(user_input))
            errors["base"] = "cannot_connect"
        assistant = {probatio.Required(CONF_ASSISTANT, default=True): selector.BooleanSelector()}
        schema = self._schema([]).extend(assistant)
        return self.async_show_form(step_id="user", data_schema=schema, errors=errors)

    async def async_on_create_entry(self, result: ConfigFlowResult) -> ConfigFlowResult:
        """Our speech-to-text entities exist by now."""
        for node, hearing in self._satellites:
            await async_switch_to_oido(self.hass, node, hearing)
        return result

    async def async_step_reconfigure(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        entry = self._get_reconfigure_entry()
        ignored = entry.data[CONF_IGNORED]
        if user_input is None:
            return self.async_show_form(step_id="reconfigure", data_schema=self._schema(ignored))
        unlisted = set(ignored) - self._nodes.keys()
        return self.async_update_and_abort(entry, data=self._data(user_input, unlisted))

    def _schema(self, ignored: list[str]) -> probatio.Schema:
        nodes = self._nodes
        devices = selector.SelectSelectorConfig(
            options=[
                selector.SelectOptionDict(value=mac, label=node.name) for mac, node in nodes.items()
            ],
            multiple=True,
            mode=selector.SelectSelectorMode.LIST,
        )
        default = [mac for mac in nodes if mac not in ignored]
        return probatio.Schema(
            {probatio.Required(CONF_DEVICES, default=default): selector.SelectSelector(devices)}
        )

    def _data(self, user_input: dict[str, Any], unlisted: Iterable[str] = ()) -> dict[str, Any]:
        """Holds the devices that were not chosen, so that new ones are taken up by themselves."""
        return {CONF_IGNORED: sorted({*self._nodes, *unlisted} - {*user_input[CONF_DEVICES]})}


class OidoOptionsFlow(OptionsFlow):
    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        if user_input is not None:
            return self.async_create_entry(data=user_input)
        schema = probatio.Schema({probatio.Optional(CONF_PRONUNCIATIONS): _PRONUNCIATIONS})
        return self.async_show_form(
            step_id="init",
            data_schema=self.add_suggested_values_to_schema(schema, self.config_entry.options),
        )


async def _async_get_info(node: Node) -> Info | None:
    try:
        return await Device(node.name, node.exchange).refresh()
    except LinkError as error:
        LOGGER.warning("%s: %s", node.name, error)
        return None
