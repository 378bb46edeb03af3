"""Logging, child programs and HTTP, for both roles."""

import base64
import http.client
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from urllib.parse import urlsplit

from .paths import PROGRAMS

_children = []


class Fatal(Exception):
    """Ends the program with status 1."""


class Shutdown(Exception):
    """Ends the program with status 0, as k3s does when one of its components dies."""


def log(level, message):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    print(f'time="{stamp}" level={level} msg={json.dumps(message)}', file=sys.stderr, flush=True)


def write(path, text, mode=0o600):
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.chmod(mode)
    draft.replace(path)


def spawn(name, options, extra=(), when_done=None):
    """In k3s these are threads, so they end with us, and we with them, unless one with `when_done` ends well."""
    arguments = [f"--{key}={value}" for key, value in options.items()] + [f"--{item.lstrip('-')}" for item in extra]
    child = subprocess.Popen(["setpriv", "--pdeathsig=KILL", PROGRAMS / name, *arguments])
    _children.append((name, child, when_done))


def stop_children():
    for name, child, _ in reversed(_children):
        # etcd hands its leadership over first.
        child.terminate() if name == "etcd" else child.kill()
        try:
            child.wait(10)
        except subprocess.TimeoutExpired:
            child.kill()


def pause(seconds):
    for name, child, when_done in tuple(_children):
        if child.poll() == 0 and when_done:
            _children.remove((name, child, when_done))
            when_done()
        elif child.returncode is not None:
            raise Shutdown(f"{name} exited: exit status {child.returncode}")
    time.sleep(seconds)


def until(condition, interval=0.3):
    while not (result := condition()):
        pause(interval)
    return result


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def notify_ready():
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(b"READY=1", address.replace("@", "\0", 1))


def listen(host, port):
    try:
        if host:
            return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        both = socket.has_dualstack_ipv6()
        return socket.create_server(("", port), family=socket.AF_INET6 if both else socket.AF_INET, dualstack_ipv6=both)
    except OSError as error:
        raise Fatal(f"listen tcp {host}:{port}: bind: {os.strerror(error.errno).lower()}") from error


def bracketed(host):
    return f"[{host}]" if ":" in host else host


def tls(ca=None, identity=None):
    """`ca` is PEM text; `identity` is a path that lacks only .crt or .key."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca:
        context.load_verify_locations(cadata=ca)
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if identity:
        context.load_cert_chain(f"{identity}.crt", f"{identity}.key")
    return context


def request(url, context=None, method="GET", body=None, *, login=None, headers=None, timeout=5):
    """The status and the body. Status 0 comes with the reason why nothing answered."""
    parts = urlsplit(url)
    headers = {"Content-Type": f"application/{'merge-patch+' if method == 'PATCH' else ''}json", **(headers or {})}
    if login:
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(login).encode()).decode()
    if parts.scheme == "https":
        connection = http.client.HTTPSConnection(parts.netloc, timeout=timeout, context=context)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=timeout)
    try:
        target = parts._replace(scheme="", netloc="").geturl()
        connection.request(method, target, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except ssl.SSLCertVerificationError as error:
        return 0, f'Get "{url}": tls: failed to verify certificate: x509: {error.verify_message}'
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "strerror", None) or str(error)
        return 0, f'Get "{url}": dial tcp {parts.netloc}: connect: {reason.lower()}'
    finally:
        connection.close()
