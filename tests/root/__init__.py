"""A throw-away root: this machine's system under an overlay, with FaceIn installed in it.

It has its own mounts, processes, network (loopback only), users and syslog, and nothing
written in it outlives it. `enter` is the command, and image.Image the Python interface.
"""
