"""The protocol in doc.go, on asyncio or on a blocking thread for each connection."""

import asyncio
import contextlib
import http.client
import http.server
import io
import re
import socket
import struct
import sys
import time
from collections.abc import Iterator
from email.message import Message
from pathlib import Path

CORPUS: bytes = Path("corpus").read_bytes()
PORT: int = 7080
REFUSAL: bytes = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n"
NO_LINGER: bytes = struct.pack("ii", 1, 0)


def respond(fields: Message, upload: bytes | None) -> Iterator[bytes | float]:
    """Yields what to write, and seconds to stall."""
    if "Range" not in fields:
        yield b"HTTP/1.1 204 No Content\r\n\r\n"
        return
    first, last = map(int, re.findall(r"\d+", fields["Range"]))
    part, piece, ending = CORPUS[first : last + 1], int(fields["Piece"]), fields["Ending"]
    if upload not in (None, part):
        yield REFUSAL
        return
    length = "" if ending.startswith("unframed") else f"Content-Length: {len(part)}\r\n"
    close = "Connection: close\r\n" if ending == "close" else ""
    yield f"HTTP/1.1 206 Partial Content\r\n{length}{close}Pad: {fields['Pad']}\r\n\r\n".encode()
    yield from pieces(part[: len(part) // 2], piece)
    yield int(fields["Stall"]) / 1000
    if ending != "cut" and not ending.endswith("reset"):
        yield from pieces(part[len(part) // 2 :], piece)


def pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, len(data), size))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version: str = "HTTP/1.1"
    disable_nagle_algorithm: bool = True

    def do_GET(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.answer(self.read_chunks() if self.command == "POST" else None)

    do_POST = do_OPTIONS = do_GET

    def read_chunks(self) -> bytes:
        body = bytearray()
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return bytes(body)

    def answer(self, upload: bytes | None) -> None:
        for action in respond(self.headers, upload):
            if isinstance(action, bytes):
                self.wfile.write(action)
            else:
                time.sleep(action)
        ending = self.headers.get("Ending", "close")
        self.close_connection = ending != "keep"
        if ending.endswith("reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
            self.connection.close()  # or the server would half-close first


class ThreadedServer(http.server.ThreadingHTTPServer):
    request_queue_size: int = 128


async def read_chunks(reader: asyncio.StreamReader) -> bytes:
    body = bytearray()
    while chunk := (await reader.readexactly(int(await reader.readline(), 16) + 2))[:-2]:
        body += chunk
    return bytes(body)


async def exchange(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> str:
    """Serves one request, and returns its ending."""
    line, _, head = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
    fields = http.client.parse_headers(io.BytesIO(head))
    for action in respond(fields, await read_chunks(reader) if line.startswith(b"POST") else None):
        if isinstance(action, bytes):
            writer.write(action)
            await writer.drain()
        else:
            await asyncio.sleep(action)
    return fields.get("Ending", "close")


async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
        while (ending := await exchange(reader, writer)) == "keep":
            pass
        if ending.endswith("reset"):
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
        elif ending == "unframed":
            writer.write_eof()
            await reader.read()


async def serve() -> None:
    server = await asyncio.start_server(converse, "0.0.0.0", PORT, limit=1 << 17)
    await server.serve_forever()


if sys.argv[1] == "asyncio":
    asyncio.run(serve())
else:
    ThreadedServer(("", PORT), Handler).serve_forever()
