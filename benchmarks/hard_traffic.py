"""Traffic that is hard on a running proxy. Each case starts one that repairs and records, on loopback."""

import gzip
import json
import os
import resource
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from capped import MOST_SECONDS, Capped, Run
from hard_replies import chat_call
from processes import free_port

Client = Callable[[int, int], object]
"""Takes the proxy's port and its process id."""

_REPLY = chat_call(["{}"])["response"]["body"].encode()
_CODE = 'for (const [a, b] of xs) { log("a, b", {a, b}); }\n'
_CHECKED_OR_NOT = {"JSON values": "relayed unchecked", "larger than": "relayed unchecked", '"checked": true': "checked"}


class _Upstream(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(_REPLY)

    def log_message(self, format: str, *args: object) -> None:
        pass


def dense(size: int) -> bytes:
    return b"[" + b"{}," * (size // 3) + b"{}]"


def dense_request(megabytes: int, folder: Path, *, is_gzip: bool) -> Run:
    body = b'{"stream": true, "tools": %b}' % dense(megabytes * 10**6)
    return _one_request(gzip.compress(body) if is_gzip else body, folder, is_gzip=is_gzip).expecting(_CHECKED_OR_NOT)


def many_values(count: int, folder: Path) -> Run:
    return _must_be_checked(json.dumps({"stream": True, "tools": [""] * count}).encode(), folder)


def agent_request(megabytes: int, folder: Path) -> Run:
    return _must_be_checked(_conversation(megabytes), folder)


def image_request(megabytes: int, folder: Path) -> Run:
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * (megabytes * 250_000)}}
    return _must_be_checked(json.dumps({"stream": True, "messages": [{"content": [image]}]}).encode(), folder)


def masking_at_sigterm(megabytes: int, folder: Path) -> Run:
    run = _serve(lambda port, _: _post(_connect(port), _conversation(megabytes)), folder, "--record-mask")
    is_recorded = b'"masked":true' in (folder / "record").read_bytes()
    return replace(run, outcome="recorded", problem=run.problem or (None if is_recorded else "it was not recorded"))


def without_descriptors(count: int, folder: Path) -> Run:
    def client(port: int, pid: int) -> None:
        connection = _connect(port)
        connection.request("GET", "/..")  # The proxy refuses this itself, which shows that it has the connection.
        connection.getresponse().read()
        lowest_free = min(set(range(1024)) - set(map(int, os.listdir(f"/proc/{pid}/fd"))))
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (lowest_free, lowest_free))
        for _ in range(count):
            _post(connection, b"{}")

    run = _serve(client, folder)
    logged = sum('"exchange"' in line and "Too many open files" in line for line in run.output.splitlines())
    return replace(run, outcome="logged", problem=run.problem or (None if logged == count else f"{logged} were logged"))


def half_sent_heads(count: int, folder: Path) -> Run:
    def client(port: int, _pid: int) -> None:
        with ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 10)) for _ in range(count)]
            for one in sockets:
                one.sendall(b"POST /v1/chat/completions HTTP/1.1\r\nHost: loc")
            for one in sockets:
                one.recv(1)

    return replace(_serve(client, folder, "--client-timeout=2"), outcome="closed")


def _conversation(megabytes: int) -> bytes:
    message = {"role": "tool", "tool_call_id": "c", "content": _CODE * 37}
    return json.dumps({"stream": True, "messages": [message] * (megabytes * 500)}).encode()


def _must_be_checked(body: bytes, folder: Path) -> Run:
    return _one_request(body, folder).expecting({'"checked": true': "checked"})


def _one_request(body: bytes, folder: Path, *, is_gzip: bool = False) -> Run:
    return _serve(lambda port, _: _post(_connect(port), body, is_gzip=is_gzip), folder)


def _connect(port: int) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", port, timeout=MOST_SECONDS)


def _post(connection: HTTPConnection, body: bytes, *, is_gzip: bool = False) -> None:
    connection.request("POST", "/v1/chat/completions", body, {"Content-Encoding": "gzip"} if is_gzip else {})
    connection.getresponse().read()


def _serve(client: Client, folder: Path, *flags: str) -> Run:
    (folder / "record").unlink(missing_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Upstream) as upstream:
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        port, problem = free_port(), None
        addresses = (f"--port={port}", f"--upstream=http://127.0.0.1:{upstream.server_port}")
        outputs = ("--log-format=json", "--record", folder / "record")
        proxy = Capped(["proxy", "--mode=repair", *addresses, *outputs, *flags], folder)
        try:
            deadline = time.monotonic() + MOST_SECONDS
            while not proxy.output and time.monotonic() < deadline:
                time.sleep(0.02)
            client(port, proxy.process.pid)
        except (OSError, HTTPException) as error:
            problem = f"the client met {error!r}"
        finally:
            os.kill(proxy.process.pid, signal.SIGTERM)  # Popen would reap a dead one, and lose what it used.
            run = proxy.wait()
            upstream.shutdown()
    return replace(run, problem=run.problem or problem)
