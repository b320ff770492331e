"""The table behind nginx with TLS, set up as the docs say, and all on loopback."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
from helpers import ROOT

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
NAME = "euchre.example.org"  # the browser is told that this is 127.0.0.1
TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"

pytestmark = [pytest.mark.release, pytest.mark.skipif(not NGINX, reason="needs nginx")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def recipe():
    return re.search(r"```nginx\n(.*?)```", (ROOT / "docs/friends.md").read_text(), re.DOTALL)[1]


@contextmanager
def nginx(folder, server, port, table_port):
    """The server block gets this test's ports and certificate."""
    key, certificate = folder / "privkey.pem", folder / "fullchain.pem"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={NAME}".split()
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request], check=True, capture_output=True)
    server = server.replace(f"/etc/letsencrypt/live/{NAME}", str(folder))
    server = server.replace(":8000;", f":{table_port};")
    server = server.replace("listen 443 ", f"listen 127.0.0.1:{port} ")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {temporary} {server} }}"
    )
    with running(NGINX, "-e", "stderr", "-c", folder / "nginx.conf") as process:
        while not (folder / "nginx.pid").exists():  # which is written once it listens
            assert process.poll() is None
            time.sleep(0.05)
        yield ssl.create_default_context(cafile=certificate)


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_proxy_that_the_table_was_not_told_of_is_not_the_host(table, tmp_path, is_bare):
    """With no headers set, nginx passes on the table's own name and says nothing of itself."""
    server, port = re.sub(r"proxy_set_header.*", "", recipe()) if is_bare else recipe(), free_port()
    with nginx(tmp_path, server, port, table.port) as trust:
        reply = httpx.get(f"https://127.0.0.1:{port}/api/setup", verify=trust, trust_env=False)
    assert reply.status_code == 401
    assert table.client.get("setup").status_code == 200
