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
        self._large: tuple[Any, bytearray, memoryview] | None = None
        """A message whose large body is being read into place: its head, body and unfilled end."""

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
        try:
            return self._read_small() if self._large is None else self._read_large(*self._large)
        except BlockingIOError:
            return []
        except OSError:
            return None

    def _read_small(self) -> list[tuple[Any, bytearray]] | None:
        if not (data := self.socket.recv(_PIECE_BYTES)):
            return None
        unread, messages = self._unread, []
        unread += data
        while len(unread) >= _LENGTHS.size:
            head_size, body_size = _LENGTHS.unpack_from(unread)
            body_at = _LENGTHS.size + head_size
            missing = body_at + body_size - len(unread)
            if len(unread) < body_at or 0 < missing < _PIECE_BYTES:
                break
            head = pickle.loads(unread[_LENGTHS.size : body_at])
            body = unread[body_at : body_at + body_size]
            del unread[: body_at + body_size]
            if missing > 0:
                whole = bytearray(body_size)
                whole[: len(body)] = body
                self._large = head, whole, memoryview(whole)[len(body) :]
            else:
                messages.append((head, body))
        return messages

    def _read_large(
        self, head: Any, body: bytearray, unfilled: memoryview
    ) -> list[tuple[Any, bytearray]] | None:
        if not (count := self.socket.recv_into(unfilled)):
            return None
        self._large = (head, body, unfilled[count:]) if count < len(unfilled) else None
        return [] if self._large else [(head, body)]
