"""Makes certificates, and serves them."""

import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

DAY = 24 * 3600
KEY = ec.generate_private_key(ec.SECP256R1())


def certificate(expires_at, name="one"):
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    start, end = (datetime.fromtimestamp(moment, timezone.utc) for moment in (0, expires_at))
    builder = x509.CertificateBuilder(subject, subject, KEY.public_key(), x509.random_serial_number(), start, end)
    return builder.sign(KEY, hashes.SHA256())


def pem(days, name="one"):
    return certificate(int(time.time()) + days * DAY + 60, name).public_bytes(serialization.Encoding.PEM)


def write(path, *, days):
    """With its key in front."""
    key = KEY.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(key + pem(days))
    return path


@contextmanager
def serving(path):
    """For one connection. Yields the port."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)

    def answer():
        with suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            connection.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        yield listener.getsockname()[1]
