"""Builds MADs and takes them apart."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

SMP, SA, DIRECTED = 0x01, 0x03, 0x81
GET, SET, TRAP, TRAP_REPRESS, GET_TABLE, GET_MULTI, RESPONSE = 0x01, 0x02, 0x05, 0x07, 0x12, 0x14, 0x80
NOTICE, NODE_INFO, SWITCH_INFO, PORT_INFO, SM_INFO, PATH_RECORD = 0x02, 0x11, 0x12, 0x15, 0x20, 0x35
PERMISSIVE_LID = 0xFFFF
SA_HEADER = 56


def make_mad(mgmt_class: int, method: int, attribute: int, tid: int = 1, modifier: int = 0) -> bytearray:
    version = 2 if mgmt_class == SA else 1
    header = struct.pack(">4B4xQH2xI", 1, mgmt_class, version, method, tid, attribute, modifier)
    return bytearray(header.ljust(256, b"\0"))


def directed(method: int, attribute: int, path: Iterable[int], tid: int = 1, modifier: int = 0) -> bytearray:
    hops = bytes(path)
    mad = make_mad(DIRECTED, method, attribute, tid, modifier)
    mad[7] = len(hops)
    mad[32:36] = b"\xff" * 4
    mad[129 : 129 + len(hops)] = hops
    return mad


def rmpp_message(header: bytes | bytearray, data: bytes) -> bytearray:
    message = bytearray(header[:SA_HEADER]) + data
    message[26] = 1  # Active
    return message


@dataclass
class Received:
    agent: int
    error: int
    lid: int
    mad: bytes

    @property
    def tid(self) -> int:
        return int.from_bytes(self.mad[8:16])

    @property
    def status(self) -> int:
        return int.from_bytes(self.mad[4:6]) & 0x7FFF

    @property
    def data(self) -> bytearray:
        return bytearray(self.mad[64:128])

    def response(self) -> bytearray:
        mad = bytearray(self.mad)
        mad[3] |= RESPONSE
        mad[4] |= 0x80 if mad[1] == DIRECTED else 0
        return mad
