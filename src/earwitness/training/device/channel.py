"""The channel network: the paper's equation 7, with the speech and the trust in each band and frame learnt.

The network sees each band relative to its own mean, so a fixed channel is invisible to it and passes into the
estimate unchanged. A training talker's own channel is unknown, so it learns from pairs of excerpts: their estimates
must differ by the random channels applied, whatever their words and noise, and it must say how far off each band is.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.device.bands import BANDS, DB_PER_NEPER, SEGMENT_FRAMES
from earwitness.enhance.spectrogram import HOP
from earwitness.models.file import Model
from earwitness.training import augmentation
from earwitness.training.augmentation import uniform
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.recipe import Material, run_recipe

UNBIASED = 0.95  # at 0 the best estimate is shrunk toward the usual channel; at 1 it is not shrunk at all
WIDTH = 192
LENGTHS = (128, 256, 256, 256, 256, 384)  # frames
SCHEDULE = Schedule(steps=6_296, batch=256, learning_rate=3e-3)


def layer(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    """A convolution over three steps of time, normalised and rectified."""
    convolution = nn.Conv1d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())


class SpeechRemover(nn.Module):
    """Takes the speech out of log spectra, (batch, frames, bands), and weighs what is left of each band and frame."""

    def __init__(self) -> None:
        super().__init__()
        self.first = layer(BANDS, WIDTH)
        self.overview = nn.Linear(2 * BANDS, WIDTH)
        self.context = nn.Linear(WIDTH, WIDTH)
        self.layers = nn.ModuleList(layer(WIDTH, WIDTH, dilation) for dilation in (1, 2, 4))
        self.last = nn.Conv1d(WIDTH, 2 * BANDS, 1)
        self.pause = nn.Conv1d(WIDTH, 1, 1)
        self.local = nn.Sequential(nn.Conv2d(4, 16, (5, 3), padding=(2, 1)), nn.ReLU(), nn.Conv2d(16, 2, 1))
        nn.init.zeros_(self.last.weight)

    def forward(self, logs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the centred residuals, their weights and the hidden features, all time last, and an overview."""
        centred = (logs - logs.mean(1, keepdim=True)).transpose(1, 2)
        floor = functional.avg_pool1d(centred, 8, 4).amin(2, keepdim=True)
        overview = torch.cat([floor[..., 0], centred.square().mean(2).add(1e-4).sqrt()], 1) / 3
        hidden = self.first(centred / 3) + self.overview(overview)[..., None]
        for index, step in enumerate(self.layers):
            hidden = hidden + step(hidden)
            if not index:
                hidden = hidden + self.context(hidden.mean(2))[..., None]
        speech, trust = self.last(hidden).chunk(2, 1)
        pauses = torch.softmax(self.pause(hidden) - 3 * centred.mean(1, keepdim=True), 2)
        noise = (centred.exp() * pauses).sum(2, keepdim=True).log()
        above = centred - noise
        nearby = self.local(torch.stack([centred / 3, above / 2, speech, trust], 3).permute(0, 3, 1, 2))
        weights = torch.sigmoid(trust + nearby[:, 1] + above.clamp(max=4) - 4) + 1e-4
        residuals = centred - functional.softplus(-above) - speech - nearby[:, 0]
        return residuals, weights, hidden, torch.cat([overview, noise[..., 0] / 3], 1)


class ChannelNetwork(nn.Module):
    """From log spectra, (batch, frames, bands), to five rows of bands, (batch, 5, bands).

    They are the channel; the deviation of its errors that differ from band to band, and of those that neighbours share;
    the channel before the correction for noise's pull on it; and the spectrum of the pauses.
    """

    def __init__(self) -> None:
        super().__init__()
        self.remover = SpeechRemover()
        self.head = nn.Sequential(nn.Linear(5 * BANDS + WIDTH, 160), nn.ReLU(), nn.Linear(160, 5 * BANDS))
        self.local = nn.Sequential(nn.Conv1d(10, 32, 7, padding=3), nn.ReLU(), nn.Conv1d(32, 5, 5, padding=2))

    def forward(self, logs: Tensor) -> Tensor:
        residuals, weights, hidden, overview = self.remover(logs)
        mass = weights.sum(2)
        average = (residuals * weights).sum(2) / mass
        summary = torch.cat([average / 3, mass.log() / 3, overview], 1)
        wide = self.head(torch.cat([summary, hidden.mean(2) / 3], 1)).view(-1, 5, BANDS)
        local = self.local(torch.cat([summary.view(-1, 5, BANDS), wide], 1))
        shift, offset, masking, apart, shared = (wide + local).float().unbind(1)
        noise = 3 * overview[:, 2 * BANDS :]
        pull = torch.exp(4 * torch.tanh((masking + 2 - (average - noise).clamp(max=6)) / 4))
        seen = logs.mean(1) + average + shift
        channel = seen + pull * (average - noise + offset - 1)
        deviations = [torch.exp(3 * torch.tanh(spread / 3)) * (1 + pull) / mass.sqrt() for spread in (apart, shared)]
        return torch.stack([channel, *deviations, seen, logs.mean(1) + noise], 1)


def cosines(places: Tensor, sizes: Tensor) -> Tensor:
    """Return cosines of rising order at `places` from 0 to 1, each of its size: (places, orders)."""
    return torch.cos(torch.pi * places[:, None] * torch.arange(len(sizes))) * sizes


def channel_prior() -> Tensor:
    """Return factors, (257, factors) in decibels, of channels that differ somewhat more than microphones do."""
    bins = torch.arange(augmentation.BINS)
    ripple = cosines(bins / bins[-1], 5 / (2 + torch.arange(160)))
    colour = cosines(torch.log1p(bins / 3) / torch.log1p(bins[-1] / 3), 2 / (1 + torch.arange(20)))
    from_edge = torch.stack([bins, bins, bins, bins[-1] - bins], 1)
    roll_offs = torch.exp(-from_edge / torch.tensor([1.5, 3, 8, 6])) * torch.tensor([6, 8, 3, 6])
    return torch.cat([ripple, colour, roll_offs], 1)


class Scatter(nn.Module):
    """A learnt covariance of the bands."""

    def __init__(self, size: float) -> None:
        super().__init__()
        self.basis = nn.Buffer(cosines((torch.arange(BANDS) + 0.5) / BANDS, size / (2 + torch.arange(BANDS))))
        self.mixing = nn.Parameter(torch.eye(BANDS))

    def forward(self) -> Tensor:
        factor = self.basis @ self.mixing
        return factor @ factor.T


def surprise(differences: Tensor, covariances: Tensor) -> Tensor:
    """Return the mean negative log likelihood of a band. A difference of level costs nothing."""
    root, _ = torch.linalg.cholesky_ex(covariances + 4 + 2e-3 * torch.eye(BANDS, device=DEVICE))
    white = torch.linalg.solve_triangular(root, differences[..., None], upper=False)
    mean: Tensor = (white.square().sum((1, 2)) / 2 + root.diagonal(dim1=1, dim2=2).log().sum(1)).mean() / BANDS
    return mean


def excerpt_pairs(speech: augmentation.Clips, noise: augmentation.Clips | None, gains_db: Tensor) -> Tensor:
    """Return log spectra of excerpts through these gains. The second half are the first half's talkers, in noise."""
    count, length = len(gains_db) // 2, augmentation.one_of(LENGTHS) * HOP
    chosen = speech.choose(count, at_least=2 * SEGMENT_FRAMES * HOP).repeat(2)
    clean = augmentation.coloured(
        speech.excerpts(chosen, length * augmentation.one_of(augmentation.SPEEDS) // 32), gains_db, length
    )
    snr_db = torch.cat([uniform(count, 30, 80), uniform(count, 3, 38)])
    return augmentation.log_bands(
        augmentation.with_noise(clean, augmentation.noises(noise, speech, 2 * count, length), snr_db)
    )


def train_channel(material: Material, schedule: Schedule = SCHEDULE) -> Model:
    """Train the network. Each recording of speech is taken to be one talker on one channel."""
    speech, noise = augmentation.Clips(material.speech), augmentation.Clips(material.noise) if material.noise else None
    torch.manual_seed(schedule.seed)
    network, within, between, shared = ChannelNetwork(), Scatter(0.7), Scatter(3.0), Scatter(2.0)
    microphones = augmentation.Microphones(material.microphones)
    factors = channel_prior().to(DEVICE)
    in_bands = augmentation.FILTERS.T @ factors / DB_PER_NEPER

    def loss(_: float) -> Tensor:
        """Minus the log posterior of the true difference, within a talker and between two, up to a constant."""
        drawn = torch.randn(schedule.batch // 2 * 2, factors.shape[1], device=DEVICE)
        logs = excerpt_pairs(speech, noise, drawn @ factors.T + microphones.pairs(1)[0] * augmentation.chance(1, 0.7))
        with mixed_precision():
            channels, apart, together, _, _ = network(logs).double().unbind(1)
        errors = torch.diag_embed(apart.square()) + together[:, :, None] * shared() * together[:, None]
        (quiet, noisy), (quiet_error, noisy_error) = channels.chunk(2), errors.chunk(2)
        quiet_truth, noisy_truth = (drawn @ in_bands.T).chunk(2)
        found = torch.cat([quiet - noisy, quiet.roll(1, 0) - noisy])
        true = torch.cat([quiet_truth - noisy_truth, quiet_truth.roll(1, 0) - noisy_truth])
        spread = torch.cat([quiet_error + 2 * within(), quiet_error.roll(1, 0) + 2 * between()])
        spread = spread + noisy_error.repeat(2, 1, 1)
        return surprise(found - true, spread) - UNBIASED * surprise(found, spread + 2 * in_bands @ in_bands.T)

    steps = fit(nn.ModuleList([network, within, between, shared]), loss, schedule)
    graph = export(network, {"logs": torch.randn(1, SEGMENT_FRAMES, BANDS)}, {"logs": [0, 1], "found": [0]}, half=True)
    scatters = {"within": within, "between": between, "shared": shared}
    arrays = {name: scatter().detach().numpy() for name, scatter in scatters.items()}
    return Model("channel", {"steps": steps, "batch": schedule.batch}, arrays | {"network": graph})


if __name__ == "__main__":
    run_recipe(train_channel, SCHEDULE)
