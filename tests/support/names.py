"""A resolver that knows only the names that a test gives it."""

import socket
from ipaddress import ip_address

import pytest


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only host names that resolve. Nothing in these tests can leave loopback."""
    known = Names()
    resolve, connect = socket.getaddrinfo, socket.socket.connect

    def getaddrinfo(host, port, *arguments, **options):
        if not host.startswith(("127.", "::1")):
            known.asked.append(host)
            if host not in known:
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [
            entry
            for address in known.get(host, [host])
            for entry in resolve(address, port, *arguments, **options)
        ]

    def connect_to_loopback(sock, address):
        assert sock.family == socket.AF_UNIX or ip_address(address[0]).is_loopback
        connect(sock, address)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket.socket, "connect", connect_to_loopback)
    monkeypatch.setenv("no_proxy", "*")
    return known


class Names(dict):
    def __init__(self):
        self.asked = []
