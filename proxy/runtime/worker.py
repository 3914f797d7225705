"""A worker process. Its arguments are the file numbers of its channel and of the listening socket.

It reports finished exchanges, its number of open exchanges, and lines for the log, and answers each `Peek`.
"""

import asyncio
import itertools
import signal
import socket
import sys
from dataclasses import replace

from ..recording import RelayedExchange
from ..transport import new_loop
from .channel import Channel, Order, Peek
from .descriptors import tune_interpreter
from .notices import notices_to
from .server import Server

_MAX_UNSENT = 2**28


async def _work(channel_end: socket.socket, listener: socket.socket) -> None:
    channel = await Channel.open(channel_end)
    settings, first, step = await channel.receive()

    def report(exchange: RelayedExchange) -> None:
        if exchange.capture and channel.unsent > _MAX_UNSENT:
            channel.send(f"exchange {exchange.result.name} is not recorded: the parent process is behind")
            exchange = replace(exchange, capture=None)
        channel.send(exchange)

    async def next_order() -> Order | None:
        while isinstance(message := await channel.receive(), Peek):
            channel.send(await server.peek(message.in_full))
        return message

    with notices_to(channel.send):
        server = Server(settings, report, itertools.count(first, step), channel.send)
        await server.start(listener)
        channel.send(server.open_exchanges)
        order = await next_order()
        if order is not Order.CLOSE:
            waits: list[asyncio.Task[object]] = [asyncio.create_task(server.drain())]
            if order is Order.DRAIN:
                waits.append(asyncio.create_task(next_order()))
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        await server.close()
    await channel.close()


if __name__ == "__main__":
    # A service manager may signal every process of the service, and the parent says when to stop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    tune_interpreter()
    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_work(*(socket.socket(fileno=int(argument)) for argument in sys.argv[1:])))
