"""The splice network, which says where the microphone changes, and apart from that where the talker does.

At each step it sets the channel before against the channel after, over three spans of time. It learns from joined
recordings in which microphone, talker, level and background each change or stay, independently.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwitness.audio.recording import RATE
from earwitness.device.bands import BANDS
from earwitness.device.scan.timeline import NEAR_S, STEP_FRAMES, STEP_S, WITHIN_S
from earwitness.enhance.spectrogram import HOP
from earwitness.models.file import Model
from earwitness.training import augmentation
from earwitness.training.augmentation import uniform
from earwitness.training.device.channel import WIDTH, SpeechRemover, layer
from earwitness.training.loop import DEVICE, Schedule, export, fit, mixed_precision
from earwitness.training.recipe import Material, run_recipe

SPANS = (8, 28, 112)  # steps: about 1, 3.6 and 14 s
VOICE = 48  # features of the talker, pooled beside the bands
LENGTHS = (640, 1024, 1536, 1536, 1920, 1920)  # frames
MARGIN_S = 1.5  # no change is made nearer than this to either end
SCHEDULE = Schedule(steps=5_081, batch=48, learning_rate=2e-3)


def sides(values: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """Sum the `span` steps before each step, and as many from it on."""
    totals = functional.pad(values, (span + 1, span)).cumsum(2)
    sums = totals[..., span:] - totals[..., :-span]
    return sums[..., : -span - 1], sums[..., span:-1]


class SpliceNetwork(nn.Module):
    """From log spectra, (batch, frames, bands), to log odds at each step, (batch, 3, steps).

    They are those of a new microphone near the step, of one within a wider reach, and of a new talker within it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.remover = SpeechRemover()
        self.voice = nn.Conv1d(WIDTH, 2 * VOICE, 1)
        self.doubt = nn.Parameter(torch.zeros(len(SPANS), BANDS + VOICE, 1))
        self.project = nn.Conv1d(BANDS + VOICE, 128, 1, bias=False)
        self.masses = nn.Conv1d(BANDS + VOICE, 16, 1)
        self.gather = nn.Sequential(nn.Conv1d(5 * 128 + 16 * len(SPANS), 96, 1), nn.BatchNorm1d(96), nn.ReLU())
        self.layers = nn.ModuleList(layer(96, 96, dilation) for dilation in (1, 2, 4, 8, 16, 32))
        self.last = nn.Conv1d(96, 3, 1)

    def forward(self, logs: Tensor) -> Tensor:
        residuals, weights, hidden, _ = self.remover(logs)
        level = (residuals * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
        voice, heed = self.voice(hidden).chunk(2, 1)
        weights = torch.cat([weights, torch.sigmoid(heed) + 1e-4], 1)
        sums = functional.avg_pool1d(torch.cat([residuals - level, voice], 1) * weights, STEP_FRAMES)
        weights = functional.avg_pool1d(weights, STEP_FRAMES)
        contrasts, masses = [], []
        for span, doubt in zip(SPANS, self.doubt.exp(), strict=True):
            (before, after), (left, right) = sides(sums, span), sides(weights, span)
            left, right = left.clamp(min=0) + 1e-2, right.clamp(min=0) + 1e-2
            mass = left * right / (left + right)
            contrasts.append(self.project((after / right - before / left) * mass / (mass + doubt)))
            masses.append(self.masses(mass.log() / 3))
        short, middle, long = contrasts
        products = torch.cat([short * middle, short * long, middle * middle, middle * long, long * long], 1) * 10
        hidden = self.gather(torch.cat([products * torch.rsqrt(1 + products.abs()), *masses], 1))
        for step in self.layers:
            hidden = hidden + step(hidden)
        odds: Tensor = self.last(hidden) - 2
        return odds


class Splicer:
    """Makes joined recordings, with the truth about them."""

    def __init__(self, material: Material) -> None:
        self.speech = augmentation.Clips(material.speech)
        self.noise = augmentation.Clips(material.noise) if material.noise else None
        self.microphones = augmentation.Microphones(material.microphones)
        spectra = torch.stack([self._spectrum(torch.tensor(signal, device=DEVICE)) for signal in material.speech])
        self.own_gains = (spectra - spectra.median(0).values).clamp(-15, 15)

    @staticmethod
    def _spectrum(signal: Tensor) -> Tensor:
        """The long-term spectrum of the louder frames, smoothed over the harmonics of the voice below 600 Hz."""
        power = augmentation.power(augmentation.unit(signal)[None])[0]
        spectrum = 10 * torch.log10(power[power.sum(1) >= power.sum(1).median()] + 1e-6).mean(0)
        smooth = functional.avg_pool1d(spectrum[None], 9, 1, 4, count_include_pad=False)[0]
        spectrum = torch.cat([smooth[:20], spectrum[20:]])
        return spectrum - spectrum.mean()

    def batch(self, count: int, frames: int) -> tuple[Tensor, Tensor]:
        """Return signals, and the truth in the form of the network's output.

        A talker's own channel is unknown. It is partly equalised, so that two talkers can share a microphone, and
        what is left of it stands for the talker's own colour and place in the room.
        """
        length = frames * HOP
        taken = length * augmentation.one_of(augmentation.SPEEDS) // 32
        new_microphone, new_talker = augmentation.chance(count, 0.45), augmentation.chance(count, 0.3)
        first = self.speech.choose(count, at_least=taken)
        second = torch.where(new_talker[:, 0], self.speech.choose(count, at_least=taken), first)
        one = self.speech.excerpts(first, taken)
        other = torch.where(new_talker | augmentation.chance(count, 0.3), self.speech.excerpts(second, taken), one)
        before, after = self.microphones.pairs(count)
        after = torch.lerp(before, after, uniform(count, 0.6, 1) * new_microphone)
        share = uniform(count, 0, 0.8)
        places = torch.arange(augmentation.BINS, device=DEVICE)[None] * length / taken
        own = [augmentation.warped(self.own_gains[talker], places) for talker in (first, second)]
        one = augmentation.coloured(one, before - share * own[0], length)
        other = augmentation.coloured(other, after - share * own[1], length)
        other = other * 10 ** (uniform(count, -8, 8) * augmentation.chance(count, 0.3) / 20)

        duration_s = length / RATE
        start_s = uniform(count, MARGIN_S, duration_s - MARGIN_S)
        end_s = start_s + uniform(count, 3, 15)
        end_s = torch.where(augmentation.chance(count, 0.3) & (end_s < duration_s - MARGIN_S), end_s, 1e3)
        time_s = torch.arange(length, device=DEVICE) / RATE
        inside = (time_s >= start_s) & (time_s < end_s)
        noise = augmentation.noises(self.noise, self.speech, count, length)
        noise = torch.where(inside & augmentation.chance(count, 0.15), noise.roll(1, 0), noise)
        signals = augmentation.with_noise(torch.where(inside, other, one), noise, 8 + 55 * uniform(count) ** 1.3)

        steps_s = torch.arange(frames // STEP_FRAMES, device=DEVICE) * STEP_S
        away_s = torch.minimum((steps_s - start_s).abs(), (steps_s - end_s).abs())
        near, within = away_s <= NEAR_S, away_s <= WITHIN_S
        return signals, torch.stack([near & new_microphone, within & new_microphone, within & new_talker], 1).float()


def train_splices(material: Material, schedule: Schedule = SCHEDULE) -> Model:
    """Train the network. Each recording of speech is taken to be one talker on one channel."""
    splicer = Splicer(material)
    torch.manual_seed(schedule.seed)
    network = SpliceNetwork()
    importance = torch.tensor([2.0, 1.0, 0.3], device=DEVICE)[:, None]

    def loss(_: float) -> Tensor:
        signals, truth = splicer.batch(schedule.batch, augmentation.one_of(LENGTHS))
        logs = augmentation.log_bands(signals)
        with mixed_precision():
            odds = network(logs)
        return functional.binary_cross_entropy_with_logits(odds.float(), truth, importance)

    steps = fit(network, loss, schedule)
    graph = export(network, {"logs": torch.randn(1, 1024, BANDS)}, {"logs": [0, 1], "odds": [0, 2]}, half=True)
    return Model("splices", {"steps": steps, "batch": schedule.batch}, {"network": graph})


if __name__ == "__main__":
    run_recipe(train_splices, SCHEDULE)
