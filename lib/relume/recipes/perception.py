"""A perceptual loss: how far apart two pictures are in the first three stages of an ImageNet ResNet-18.

Only training needs it, and downloads its weights (Wightman et al. 2021, Apache 2.0).
"""

from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import torch
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_weights

_MODEL = "timm/resnet18.a1_in1k"
_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
_MEAN, _SPREAD = 0.45, 0.225  # of ImageNet's greys


def distance(pictures: Tensor, truths: Tensor) -> Tensor:
    """For each of B×1×H×W pairs, the mean squared distance between their unit-length features, from 0 to 2."""
    with torch.no_grad():
        wanted = _features(truths)
    stages = [
        (2 - 2 * functional.cosine_similarity(found.float(), true.float(), dim=1, eps=1e-4)).mean((1, 2))
        for found, true in zip(_features(pictures), wanted, strict=True)
    ]
    return torch.stack(stages).mean(0)


def _features(pictures: Tensor) -> list[Tensor]:
    layers = _layers(pictures.device)

    def convolve(name: str, x: Tensor, stride: int = 1) -> Tensor:
        kernel, bias = layers[name]
        return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)

    x = convolve("conv1", (pictures - _MEAN) / _SPREAD, 2).contiguous(memory_format=torch.channels_last)
    x, stages = functional.max_pool2d(x, 3, 2, 1).relu(), []
    for stage in (1, 2, 3):
        for block in (0, 1):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            skipped = convolve(f"{name}.downsample.0", x, stride) if stride > 1 else x
            x = (convolve(f"{name}.conv2", convolve(f"{name}.conv1", x, stride).relu()) + skipped).relu()
        stages.append(x)
    return stages


@cache
def _layers(device: torch.device) -> dict[str, tuple[Tensor, Tensor]]:
    """Each convolution's kernel and bias, with its batch normalisation folded in. The first reads grey."""
    if not find_spec("huggingface_hub"):
        raise ValueError("training this network needs a feature network: run `pip install huggingface-hub`")
    from huggingface_hub import hf_hub_download

    content = Path(hf_hub_download(_MODEL, "model.safetensors")).read_bytes()
    if sha256(content).hexdigest() != _SHA256:
        raise ValueError(f"the weights of {_MODEL} are not those that this recipe was made with")
    state, layers = load(content), {}
    for name in (key.removesuffix(".weight") for key, value in state.items() if value.ndim == 4):
        norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        mean, variance, gain, shift = (
            state[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
        )
        kernel, bias = (
            each.detach()
            for each in fuse_conv_bn_weights(state[f"{name}.weight"], None, mean, variance, 1e-5, gain, shift)
        )
        kernel = kernel.sum(1, keepdim=True) if name == "conv1" else kernel
        layers[name] = kernel.to(device, memory_format=torch.channels_last), bias.to(device)
    return layers
