"""Where aiohttp's insides are not as the tap expects, the proxy reads in the plain way."""

import aiohttp
import pytest

from tests.support.streams import exchange
from tests.support.upstream import proxied
from wirelint.proxy.transport import Tap
from wirelint.proxy.transport.connector import Connector


@pytest.mark.parametrize("is_as_expected", [True, False])
async def test_a_stream_arrives_either_way(monkeypatch, is_as_expected):
    pushes, push = [], Tap.push

    async def counted(self, take):
        pushes.append(await push(self, take))
        return pushes[-1]

    monkeypatch.setattr(Tap, "push", counted)
    if not is_as_expected:
        monkeypatch.setattr(Connector, "__init__", aiohttp.TCPConnector.__init__)
        monkeypatch.setattr(Tap, "__init__", with_a_layer_between(Tap.__init__))
    capture = exchange("role", *["text"] * 50, "stopped")
    async with proxied(lambda seen: seen.play(capture.response, 40)) as rig, aiohttp.ClientSession() as http:
        async with http.post(rig.url + capture.request.path, json=capture.request.body) as response:
            assert await response.read() == capture.response.body
    assert (bool(pushes), any(pushes)) == (True, is_as_expected)


def with_a_layer_between(init):
    class Layer:
        def __init__(self, inner):
            self.inner = inner

        def __getattr__(self, name):
            return getattr(self.inner, name)

    def wrapped(self, response):
        transport = response.connection.transport
        transport.set_protocol(Layer(transport.get_protocol()))
        init(self, response)

    return wrapped
