"""programs.py NAME SECONDS: runs a PyTorch program on random data, and says `ready` as it starts."""

import sys
import time
from collections.abc import Callable
from typing import Any

NAMES = ["transformer-train", "transformer-infer", "conv3d-train", "fft", "sort", "gather"]


def step_of(name: str, torch: Any) -> Callable[[], object]:
    nn = torch.nn

    def train(net: Any, data: Any) -> Callable[[], object]:
        optimiser = torch.optim.AdamW(net.parameters(), lr=1e-6)

        def step() -> None:
            with torch.autocast("cuda", torch.float16):
                loss = (net(data).float() - 1).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

        return step

    if name.startswith("transformer"):
        layer = nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
        net, tokens = nn.TransformerEncoder(layer, 6).cuda(), torch.randn(16, 256, 768).cuda()
        if name.endswith("train"):
            return train(net, tokens)
        return torch.no_grad()(lambda: net.eval()(tokens))
    if name == "conv3d-train":
        layers = [m for _ in range(4) for m in (nn.Conv3d(32, 32, 3, padding=1), nn.SiLU())]
        return train(nn.Sequential(*layers).cuda(), torch.randn(2, 32, 48, 48, 48).cuda())
    values = torch.randn(1 << 24, device="cuda")
    places = torch.randint(len(values), values.shape, device="cuda")
    return {
        "fft": lambda: torch.fft.fft2(values.view(4096, 4096)),
        "sort": lambda: torch.sort(values),
        "gather": lambda: values[places],
    }[name]


def main(name: str, seconds: str) -> None:
    import torch

    step = step_of(name, torch)
    step()
    torch.cuda.synchronize()
    print("ready", flush=True)
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        for _ in range(8):
            step()
        torch.cuda.synchronize()


if __name__ == "__main__":
    main(*sys.argv[1:])
