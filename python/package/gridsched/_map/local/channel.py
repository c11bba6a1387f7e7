"""Messages over a socket. The parent's end never blocks, so a stopped worker holds up no other."""

import pickle
import socket
import struct
from collections import deque
from typing import Any

_LENGTHS = struct.Struct("<QQ")
# A piece this large is not copied to join it to its neighbours.
_PIECE_BYTES = 1 << 16


class Channel:
    """Each message is a head of plain values, and a body of bytes for the receiver to unpickle."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._unsent: deque[bytes | memoryview] = deque()
        self._unread = bytearray()

    def put(self, head: tuple[Any, ...], body: bytes = b"") -> None:
        """Queues a message for `flush`."""
        pickled, unsent = pickle.dumps(head), self._unsent
        start = _LENGTHS.pack(len(pickled), len(body)) + pickled
        for piece in (start + body,) if len(body) < _PIECE_BYTES else (start, body):
            if unsent and len(unsent[-1]) + len(piece) < _PIECE_BYTES:
                piece = bytes(unsent.pop()) + piece
            unsent.append(piece)

    def flush(self) -> bool:
        """Sends what the socket will take, and says whether that was all."""
        unsent = self._unsent
        while unsent:
            try:
                count = self.socket.send(unsent[0])
            except BlockingIOError:
                return False
            except OSError:
                # The other end is gone, which `receive` will show.
                unsent.clear()
                break
            if count < len(unsent[0]):
                unsent[0] = memoryview(unsent[0])[count:]
            else:
                unsent.popleft()
        return True

    def receive(self) -> list[tuple[Any, bytearray]] | None:
        """Reads once, and gives the messages that are now whole, or None if the other end is gone."""
        unread = self._unread
        try:
            data = self.socket.recv(_PIECE_BYTES if len(unread) < _PIECE_BYTES else 1 << 20)
        except BlockingIOError:
            return []
        except OSError:
            return None
        if not data:
            return None
        unread += data
        messages = []
        while len(unread) >= _LENGTHS.size:
            head_size, body_size = _LENGTHS.unpack_from(unread)
            body_at = _LENGTHS.size + head_size
            if len(unread) < (end := body_at + body_size):
                break
            messages.append((pickle.loads(unread[_LENGTHS.size : body_at]), unread[body_at:end]))
            del unread[:end]
        return messages
