"""Stand-ins on loopback for the services that people are paged through. Each refuses what the real one would."""

import email
import email.policy
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme
from aiosmtpd.controller import Controller
from apprise.plugins import pagerduty, slack

from tests.services import free_port


@contextmanager
def _serving(answer, secure=False):
    """`answer` takes the request and its JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            answer(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def reply(self, status, body=b"ok"):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if secure:
            trustme.CA().issue_cert("127.0.0.1").configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _stay_on_loopback(monkeypatch):
    """Should Apprise ever keep a service's address elsewhere, the test fails before anything leaves the machine."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", host
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")


@contextmanager
def pager_duty(monkeypatch):
    """The Events API: a summary of 1,024 characters at most, and one alarm for each key until that is resolved."""

    def answer(request, event):
        key = event.get("dedup_key") or f"new {len(server.received)}"
        if event["event_action"] == "resolve":
            server.alarms.pop(key, None)
        elif len(summary := event["payload"]["summary"]) > 1024 or len(key) > 255:
            return request.reply(400)
        else:
            server.pages += key not in server.alarms
            server.alarms[key] = summary
            server.received.append(summary)
        return request.reply(202)

    with _serving(answer) as server:
        _stay_on_loopback(monkeypatch)
        for region in pagerduty.PAGERDUTY_API_LOOKUP:
            monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, region, f"http://127.0.0.1:{server.server_port}")
        server.url, server.alarms, server.pages = "pagerduty://routing@key", {}, 0
        yield server


@contextmanager
def slack_blocks(monkeypatch):
    """An incoming webhook, with Block Kit's limits: 150 characters in a header, and 3,000 in a section."""

    def answer(request, message):
        blocks = [block for part in message["attachments"] for block in part["blocks"] if "text" in block]
        if any(len(block["text"]["text"]) > {"header": 150, "section": 3000}[block["type"]] for block in blocks):
            return request.reply(400, b"invalid_blocks")
        server.received.append("\n".join(block["text"]["text"] for block in blocks))
        return request.reply(200)

    with _serving(answer) as server:
        _stay_on_loopback(monkeypatch)
        monkeypatch.setattr(slack.NotifySlack, "webhook_url", f"http://127.0.0.1:{server.server_port}")
        server.url = "slack://T0000/B0000/token?blocks=yes"
        yield server


@contextmanager
def teams(monkeypatch):
    """A workflow's webhook, held to the 1,000 characters that Apprise gives as its limit."""

    def answer(request, message):
        texts = [block["text"] for block in message["attachments"][0]["content"]["body"] if "text" in block]
        if max(map(len, texts)) > 1000:
            return request.reply(413)
        server.received.append("\n".join(texts))
        return request.reply(202)

    with _serving(answer, secure=True) as server:
        _stay_on_loopback(monkeypatch)
        server.url = f"workflows://127.0.0.1:{server.server_port}/workflow/signature?verify=no"
        yield server


@contextmanager
def mail(monkeypatch):
    """A real SMTP server, which refuses a line of over 1,000 bytes."""

    class Inbox:
        received = []

        async def handle_DATA(self, server, session, envelope):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.received.append(f"{message['Subject']}\n{message.get_body(('plain',)).get_content()}")
            return "250 OK"

    controller = Controller(inbox := Inbox(), "127.0.0.1", free_port(), server_hostname="localhost")
    controller.start()
    _stay_on_loopback(monkeypatch)
    inbox.url = f"mailto://127.0.0.1:{controller.port}?from=whydrift@example.com&to=team@example.com"
    try:
        yield inbox
    finally:
        controller.stop()


@contextmanager
def trickling():
    """A webhook whose answer comes a byte at a time, and never ends."""
    closed = threading.Event()

    def answer(request, message):
        server.received.append(message)
        request.send_response(200)
        request.end_headers()
        with suppress(OSError):
            while not closed.wait(0.05):
                request.wfile.write(b" ")

    with _serving(answer) as server:
        server.url = f"json://127.0.0.1:{server.server_port}"
        try:
            yield server
        finally:
            closed.set()
