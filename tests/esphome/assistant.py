"""A satellite's API client: takes runs as Home Assistant does, and uses the link."""

import asyncio
from contextlib import asynccontextmanager

from aioesphomeapi import APIClient
from aioesphomeapi import VoiceAssistantEventType as Event

from oido.core.device import Device
from oido.core.frame import FrameDecoder
from oido.core.link import (
    ACTION,
    Status,
    StatusError,
    action_arguments,
    action_reply,
    open_reply,
    pack_request,
)


class Assistant:
    def __init__(self, client, entities, action):
        self.client = client
        self.device = Device("satellite", self.exchange)
        self.wake_words = []
        """That of each run."""
        self.states = {}
        self.stops = 0
        self._action = action
        self._names = {entity.key: entity.name for entity in entities}
        self._frames = asyncio.Queue()

    async def exchange(self, request):
        arguments = action_arguments(request)
        response = await self.client.execute_service(self._action, arguments, return_response=True)
        return action_reply(response.error_message)

    async def ask(self, operation, *fields, data=b""):
        return open_reply(await self.exchange(pack_request(operation, 1, *fields, data=data)))

    async def use(self, grammar, passing=False):
        setattr(self.device, "passing_grammar" if passing else "grammar", grammar)
        await self.device.sync_grammar()

    async def frame(self):
        return await asyncio.wait_for(self._frames.get(), 30)

    def has_frame(self):
        return not self._frames.empty()

    async def take(self):
        """The next frame, whose run then ends with no reply."""
        frame = await self.frame()
        self.tell(Event.VOICE_ASSISTANT_STT_END, text=frame.result.text or "nothing")
        self.tell(Event.VOICE_ASSISTANT_RUN_END)
        return frame

    def tell(self, event, **data):
        self.client.send_voice_assistant_event(event, data)

    def on_state(self, state):
        self.states[self._names[state.key]] = state.state

    async def on_start(self, conversation_id, flags, settings, wake_word):
        self.wake_words.append(wake_word)
        self._decoder = FrameDecoder()
        self.tell(Event.VOICE_ASSISTANT_RUN_START)
        self.tell(Event.VOICE_ASSISTANT_STT_START)
        return 0

    async def on_stop(self, abort):
        self.stops += 1

    async def on_audio(self, data, *other_channel):
        if self._decoder is None:
            assert not any(data), "something other than silence came after the frame"
        elif (frame := self._decoder.feed(data)) is not None:
            self._frames.put_nowait(frame)
            self._decoder = None


@asynccontextmanager
async def connect(satellite):
    client = APIClient("127.0.0.1", satellite.network.forward(satellite.port), None)
    await client.connect(login=True)
    try:
        entities, actions = await client.list_entities_services()
        assistant = Assistant(client, entities, next(a for a in actions if a.name == ACTION))
        client.subscribe_states(assistant.on_state)
        client.subscribe_voice_assistant(
            handle_start=assistant.on_start,
            handle_stop=assistant.on_stop,
            handle_audio=assistant.on_audio,
        )
        await assistant.device.refresh()
        yield assistant
    finally:
        await client.disconnect(force=True)


async def status_of(request):
    try:
        await request
    except StatusError as error:
        return error.status
    return Status.OK


def event(satellite, name):
    """`satellite.wait_for`, for async tests."""
    return asyncio.to_thread(satellite.wait_for, name)


async def until(probe):
    async with asyncio.timeout(30):
        while not probe():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
