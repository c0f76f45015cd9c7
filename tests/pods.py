"""Pods of real processes on loopback."""

import contextlib
import os
import socket
import subprocess
import sys


@contextlib.contextmanager
def pod(*arguments, count=2, **variables):
    """Runs Python with these arguments on `count` hosts, which have four devices in all."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        coordinator = f"127.0.0.1:{free.getsockname()[1]}"
    variables |= {
        "ZERO_COORDINATOR": coordinator,
        "ZERO_HOSTS": str(count),
        "JAX_NUM_CPU_DEVICES": str(4 // count),
    }
    with contextlib.ExitStack() as stack:
        hosts = []
        for host in range(count):
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                env=os.environ | variables | {"ZERO_HOST": str(host)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            hosts.append(stack.enter_context(process))
            stack.callback(process.kill)
        yield hosts
