"""Repeats a forward pass until it is stopped. Needs torch, and torchvision for ResNet-50."""

import argparse
import time

import torch


def build(name: str, batch: int) -> tuple[torch.nn.Module, torch.Tensor]:
    """A network with random weights, so that nothing is downloaded, and an input for it."""
    if name == "resnet50":
        from torchvision.models import resnet50

        return resnet50(), torch.randn(batch, 3, 224, 224)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
    return torch.nn.TransformerEncoder(layer, 12), torch.randn(batch, 256, 768)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["resnet50", "transformer"])
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--half", action="store_true", help="compute in half precision")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seconds", type=float, default=600)
    args = parser.parse_args()

    precision = torch.float16 if args.half else torch.float32
    network, inputs = build(args.network, args.batch)
    network = network.eval().to(args.device, precision)
    inputs = inputs.to(args.device, precision)

    def forward() -> None:
        with torch.inference_mode():
            network(inputs).sum().item()  # Reading the result waits for the GPU.

    forward()  # The first pass loads and picks kernels.
    print("ready", flush=True)
    end = time.monotonic() + args.seconds
    while time.monotonic() < end:
        forward()


if __name__ == "__main__":
    main()
