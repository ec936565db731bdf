"""A proxy with TLS on the loopback address, such as an owner puts in front of the pages."""

import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def tls_proxy(port, folder):
    """Passes each connection on to `port`. Its certificate is self-signed, and its `url` has a host name of its own."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=desk.localhost".split()
    subprocess.run([*words, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Forward(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(("127.0.0.1", port)) as inner,
            ):
                ends = {outer: inner, inner: outer}
                while True:
                    source = outer if outer.pending() else select.select(ends, [], [])[0][0]
                    if not (data := source.recv(65536)):
                        return
                    ends[source].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads, server.url = True, f"https://desk.localhost:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
