import socket


def free_port():
    """For a server that cannot bind port 0, or that must come back on the same one."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
