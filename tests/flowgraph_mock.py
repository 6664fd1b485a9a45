"""V2Verifier's two flowgraphs as their sockets see them: gr-ieee802-11's MAC, and gr-foo's pcap."""

import socket
import struct
import threading
import time

FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 127)
SNR_DB = 23


def record(payload, sequence=0, snr_db=SNR_DB):
    radiotap = struct.pack(
        "<HHIBBIBBB", 0, 17, 0x86E, 0, 12, 178, max(snr_db, 0), max(-snr_db, 0), 1
    )
    addresses = b"\x42" * 6 + b"\x23" * 6 + b"\xff" * 6
    packet = radiotap + struct.pack("<HH18sH", 8, 0, addresses, sequence % 4096 << 4) + payload
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    return struct.pack("<IIII", seconds, microseconds, len(packet), len(packet)) + packet


def cut(stream, size):
    return [stream[at : at + size] for at in range(0, len(stream), size)]


class Flowgraphs(threading.Thread):
    """`pieces` gives the datagrams for a record, from its number and its bytes."""

    def __init__(self, to_port, pieces, port=0):
        super().__init__(daemon=True)
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", port))
        self.port = self.socket.getsockname()[1]
        self.payloads = []
        self._to, self._pieces = ("127.0.0.1", to_port), pieces

    def send(self, datagram):
        self.socket.sendto(datagram, self._to)

    def run(self):
        while payload := self.socket.recv(10_000):
            for piece in self._pieces(len(self.payloads), record(payload, len(self.payloads))):
                self.send(piece)
            self.payloads.append(payload)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.socket.sendto(b"", ("127.0.0.1", self.port))
        self.join()
        self.socket.close()
