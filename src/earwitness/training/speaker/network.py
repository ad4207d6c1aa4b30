"""The `compact` speaker network: a small 2-D residual stem, dilated blocks over time, and attentive statistics.

Each band's mean is taken away first, so a fixed microphone or line changes nothing.

The exported graph stops before the pooling, and gives each 40 ms step's values and attention weights. Their weighted
sums add up over time, so any stretch of a recording can be pooled from one run of the network.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.features.spectrum import BANDS
from earwitness.training.loop import mixed_precision


@dataclass(frozen=True)
class Shape:
    """`stages` holds (channels, residual blocks) at 40, 20 and 10 frequency rows."""

    stages: tuple[tuple[int, int], ...] = ((32, 1), (48, 1), (64, 1))
    width: int = 256
    dilations: tuple[int, ...] = (1, 2, 3)
    pooled: int = 512
    embedding: int = 192


def _convolution(inputs: int, outputs: int, kernel: tuple[int, int], **options: tuple[int, int]) -> nn.Sequential:
    dilation = options.get("dilation", (1, 1))
    padding = (kernel[0] // 2 * dilation[0], kernel[1] // 2 * dilation[1])
    layer = nn.Conv2d(inputs, outputs, kernel, options.get("stride", (1, 1)), padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    """Two convolutions beside an identity path."""

    def __init__(self, first: nn.Module, second: nn.Sequential) -> None:
        super().__init__()
        self.first, self.second = first, second
        nn.init.constant_(second.get_parameter("1.weight"), 0.2)

    def forward(self, image: Tensor) -> Tensor:
        return functional.relu(image + self.second(functional.relu(self.first(image))))


def _stem(shape: Shape) -> tuple[nn.Sequential, int]:
    """Return the layers that take four frames to one step, and the number of features that they give a step."""
    channels = 16
    layers: list[nn.Module] = [_convolution(1, channels, (5, 5), stride=(1, 2)), nn.ReLU()]
    for index, (outputs, blocks) in enumerate(shape.stages):
        layers += [_convolution(channels, outputs, (3, 3), stride=(2, 2 if index == 0 else 1)), nn.ReLU()]
        channels = outputs
        layers += [Residual(*(_convolution(channels, channels, (3, 3)) for _ in range(2))) for _ in range(blocks)]
    return nn.Sequential(*layers), channels * BANDS // 2 ** len(shape.stages)


class Frames(nn.Module):
    """Maps log bands, (batch, frames, 80), to values and positive weights, each (batch, frames / 4, pooled)."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem, features = _stem(shape)
        self.body = nn.Sequential(
            _convolution(features, shape.width, (1, 1)),
            nn.ReLU(),
            *(
                Residual(
                    _convolution(shape.width, shape.width, (1, 3), dilation=(1, dilation)),
                    _convolution(shape.width, shape.width, (1, 1)),
                )
                for dilation in shape.dilations
            ),
        )
        self.values = nn.Sequential(_convolution(shape.width, shape.pooled, (1, 1)), nn.ReLU())
        self.attention = nn.Sequential(_convolution(shape.width, 64, (1, 1)), nn.Tanh(), nn.Conv2d(64, shape.pooled, 1))

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        image = self.stem((bands - bands.mean(1, keepdim=True)).transpose(1, 2)[:, None])
        steps = self.body(image.flatten(1, 2)[:, :, None])
        weights = torch.exp(self.attention(steps).float().clamp(-12, 12))
        return self.values(steps)[:, :, 0].transpose(1, 2).float(), weights[:, :, 0].transpose(1, 2)


class SpeakerNetwork(nn.Module):
    """The frames, their pooling into an embedding, and one direction for each training speaker."""

    def __init__(self, shape: Shape, speakers: int) -> None:
        super().__init__()
        self.frames = Frames(shape)
        self.before = nn.BatchNorm1d(2 * shape.pooled)
        self.project = nn.Linear(2 * shape.pooled, shape.embedding, bias=False)
        self.after = nn.BatchNorm1d(shape.embedding, affine=False)
        self.speakers = nn.Parameter(0.05 * torch.randn(speakers, shape.embedding))
        self.unmet = nn.Buffer(torch.ones(speakers, dtype=torch.bool))

    def pool(self, values: Tensor, weights: Tensor) -> Tensor:
        """Return the weighted mean and deviation over time."""
        weights = weights / weights.sum(1, keepdim=True)
        mean = (weights * values).sum(1)
        deviation = ((weights * values.square()).sum(1) - mean.square()).clamp(min=1e-5).sqrt()
        return torch.cat([mean, deviation], 1)

    def embed(self, values: Tensor, weights: Tensor) -> Tensor:
        """Pool and project."""
        return self.head(self.pool(values, weights))

    def head(self, pooled: Tensor) -> Tensor:
        """Map pooled statistics to the embedding. In evaluation mode this is affine."""
        embedding: Tensor = self.after(self.project(functional.dropout(self.before(pooled), 0.1, self.training)))
        return embedding

    def margin_loss(self, embeddings: Tensor, labels: Tensor, margin: float) -> Tensor:
        """The additive-margin softmax of Wang et al. (2018), at a scale of 30.

        A speaker's direction starts as their first embedding, since a short run meets each speaker only a few times.
        """
        directions, new = functional.normalize(embeddings), self.unmet[labels]
        self.speakers.data[labels[new]] = 0.7 * directions.detach()[new]
        self.unmet[labels] = False
        with mixed_precision():
            products = directions @ self.speakers.T
        cosines = products.float() * self.speakers.square().sum(1).rsqrt()
        cosines = cosines.scatter_add(1, labels[:, None], torch.full_like(cosines[:, :1], -margin))
        return functional.cross_entropy(30 * cosines, labels)
