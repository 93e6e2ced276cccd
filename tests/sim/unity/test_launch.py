"""What a real player needs before it can connect: a way past the user's proxy, and its gRPC library."""

import os
import shlex
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from drivecl.sim.settings import SimSettings
from drivecl.sim.unity.link import PlayerError
from drivecl.sim.unity.player import Player

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _own_logs_and_no_exemptions(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def proxied(monkeypatch):
    """The requests that reach `http_proxy`, a server on loopback that forwards nothing."""
    requests = []

    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline().decode())

    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as server:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield requests
        server.shutdown()


@pytest.fixture
def linux_build(stand_in, tmp_path):
    """Make a build with its gRPC library in the given folder of its data."""

    def build(folder):
        data = tmp_path / "my build [6.3]/drivecl_Data"
        (data / "Managed").mkdir(parents=True)
        (data / folder).mkdir(parents=True)
        (data / folder / "libgrpc_csharp_ext.x64.so").write_text("a library")
        return Path(shutil.copy(stand_in("--data", data), data.parent))

    return build


def connects(executable):
    player = Player(SimSettings("unity", str(executable)))
    try:
        player.reset()
        return bool(player.behavior_specs)
    finally:
        player.close()


def test_like_a_real_player_the_stand_in_dials_the_proxy_despite_no_grpc_proxy(stand_in, proxied):
    environment = os.environ | {"no_grpc_proxy": "localhost", "NO_PROXY": "localhost"}
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        port = refusing.getsockname()[1]
        subprocess.run([stand_in(f"--mlagents-port={port}")], env=environment, check=True, timeout=120)
    assert proxied[0].startswith(f"CONNECT localhost:{port} ")


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, "localhost"),
        ({"no_proxy": "lab.example, localhost"}, "lab.example, localhost,localhost"),
        ({"NO_PROXY": "lab.example"}, "lab.example,localhost"),
    ],
)
def test_a_launched_player_passes_the_proxy_by_and_keeps_the_users_exemptions(
    stand_in, proxied, tmp_path, monkeypatch, own, expected
):
    for name, hosts in own.items():
        monkeypatch.setenv(name, hosts)
    executable, seen = Path(stand_in()), tmp_path / "no_proxy"
    noting = f"\nprintenv no_proxy > {shlex.quote(str(seen))}\n"
    executable.write_text(executable.read_text().replace("\n", noting, 1))
    assert connects(executable)
    assert proxied == []
    assert seen.read_text().strip() == expected


def test_a_silent_editor_behind_a_proxy_is_told_of_no_proxy(proxied, monkeypatch):
    monkeypatch.setattr(Player, "DEFAULT_EDITOR_PORT", 0)
    with pytest.raises(PlayerError, match="localhost in no_proxy"):
        Player(SimSettings("unity", timeout_s=1))


def test_a_misplaced_library_is_left_alone_and_the_errors_command_mends_it(cli, linux_build):
    executable = linux_build("Plugins/AnyCPU")
    files = set(executable.parent.rglob("*"))
    error = cli("record", "drive", "sim=unity", f"sim.executable={executable}", status=3)["error"]
    assert "gRPC library" in error
    assert set(executable.parent.rglob("*")) == files
    subprocess.run(shlex.split(error.partition("or run: ")[2]), check=True)
    assert connects(executable)


@pytest.mark.parametrize("folder", ["Plugins", "Plugins/AnyCPU"], ids=["Unity 6000.0", "Unity 6000.3.16"])
def test_the_editors_step_after_a_build_leaves_a_player_that_connects(linux_build, probe_assembly, folder):
    executable = linux_build(folder)
    for _ in range(2):  # a second build goes into the same folder
        subprocess.run(["dotnet", probe_assembly, executable], check=True)
    assert connects(executable)
