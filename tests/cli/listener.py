"""Gives ./dump.json, and appends each request to ./heard. With a certificate it also speaks TLS.

It is a proxy too, which wants a password and answers in the place of any server, so it connects to nothing.
"""
import http.server
import pathlib
import socket
import ssl
import sys

TLS_HANDSHAKE = b"\x16"


class Handler(http.server.BaseHTTPRequestHandler):
    def setup(self) -> None:
        if self.request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(sys.argv[1])
            self.request = context.wrap_socket(self.request, server_side=True)
        super().setup()

    def reply(self, status: int, body: bytes = b"") -> None:
        with open("heard", "a") as heard:
            print(self.requestline, self.headers, sep="\n", file=heard)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self) -> None:
        self.reply(200)
        self.setup()
        self.handle_one_request()

    def do_GET(self) -> None:
        if self.path.startswith("http://") and "Proxy-Authorization" not in self.headers:
            return self.reply(407)
        self.reply(200, pathlib.Path("dump.json").read_bytes())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        if "X-Scope-OrgID" not in self.headers:
            return self.reply(401, b"no org id\n")
        self.reply(200)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"Serving 127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
