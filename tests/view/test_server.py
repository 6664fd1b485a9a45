"""The map's server answers its own page, and nothing else."""

import json
import socket

import pytest


@pytest.fixture
def ask(street, serve):
    host, port = serve(street.path).socket.getsockname()
    assert host == "127.0.0.1"

    def ask(target, *headers, method="GET"):
        if not any(one.startswith("Host") for one in headers):
            headers = ("Host: 127.0.0.1:PORT", *headers)
        lines = [f"{method} {target} HTTP/1.1", *headers, "Connection: close", "", ""]
        with socket.create_connection((host, port)) as connection:
            connection.sendall("\r\n".join(lines).replace("PORT", str(port)).encode())
            head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
        return int(head.split()[1]), head.decode(), body

    return ask


def test_foreign_hosts_and_origins_are_refused(ask):
    for headers in (
        ["Host: evil.example"],
        ["Host: evil.example:PORT"],
        ["Host: 127.0.0.1:PORT.evil.example"],
        ["Host: localhost:1"],
        ["Host:"],
        ["Host: 127.0.0.1:PORT", "Host: evil.example"],
        ["Origin: http://evil.example"],
        ["Origin: http://127.0.0.1:1"],
        ["Origin: null"],
        ["Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"],
    ):
        for target in "/", "/api/run":
            status, _, body = ask(target, *headers)
            assert status == 403 and len(body) < 80, headers
    for headers in ["Host: LocalHost:PORT"], ["Origin: http://127.0.0.1:PORT"]:
        assert ask("/api/run", *headers)[0] == 200


def test_only_the_page_and_its_questions_are_served(ask):
    for target in "/manifest.json", "/../server.py", "/%2e%2e/server.py", "/page/main.js", "/api/":
        assert ask(target)[0] == 404
    assert ask("/api/run", method="POST")[0] == 405
    status, head, body = ask("/", method="HEAD")
    assert (status, body) == (200, b"")
    assert "default-src 'none'" in head and "unsafe" not in head and "nosniff" in head


def test_bad_questions_get_a_reason(ask):
    for target, expected in (
        ("/api/moment?t=nan", 400),
        ("/api/moment?t=soon", 400),
        ("/api/feed?before_s=1e999", 400),
        ("/api/moment?local=nobody", 404),
        ("/api/message?row=-1", 404),
        ("/api/message?row=99999999", 404),
    ):
        status, _, body = ask(target)
        assert status == expected and json.loads(body)["error"], target


def test_names_come_through_whole_and_never_as_markup(ask):
    _, _, body = ask("/api/moment?t=1")
    assert {"<script>alert(1)</script>", "=1+1"} < set(json.loads(body)["vehicles"]["name"])
    assert b"<" not in body
