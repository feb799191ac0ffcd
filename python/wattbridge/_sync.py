"""Waiting for the GPU work that a framework has queued."""

import sys


def wait_for_gpus() -> None:
    """Ask each framework that has used a GPU. Asking any other would make it take one."""
    torch = sys.modules.get("torch")
    # Waiting would break a CUDA graph that is being captured.
    if torch and torch.cuda.is_initialized() and not torch.cuda.is_current_stream_capturing():
        for device in range(torch.cuda.device_count()):
            if torch.cuda.memory_reserved(device):
                torch.cuda.synchronize(device)

    backends = sys.modules.get("jax._src.xla_bridge")
    if backends and getattr(backends, "backends_are_initialized", lambda: True)():
        jax = sys.modules["jax"]
        jax.block_until_ready(jax.live_arrays())

    cupy = sys.modules.get("cupy")
    if cupy and cupy.get_default_memory_pool().total_bytes():
        cupy.cuda.Device().synchronize()
