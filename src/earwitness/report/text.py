"""Results in plain words, for the terminal and for the page."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from earwitness.audio.ranges import Ranges, clock, describe
from earwitness.audio.stream import Facts
from earwitness.evidence.validation import Validation
from earwitness.evidence.verbal import ratio_text, times, verbal
from earwitness.exhibit.losses import loss, losses
from earwitness.features.quality import Conditions
from earwitness.speaker.comparison import Comparison, Propositions
from earwitness.speaker.diarisation.voices import Analysis, Voice
from earwitness.speaker.engines.engine import EngineIdentity
from earwitness.speaker.finding import Finding
from earwitness.speaker.inspect import Inspection
from earwitness.speaker.population.casework import BEYOND_BOUNDS
from earwitness.speaker.roster import Roster

NOT_IDENTITY = "The ratio is not the probability that the speakers are the same, and a cloned voice is not excluded."
SHORTEST_TURN_S = 0.2


def conclusion(log10_lr: float, known: str = "the known speaker") -> str:
    """State a ratio as a sentence."""
    if times(log10_lr) == 1:
        return f"The voice evidence is about as probable if {known} is the one speaking as if someone else is."
    cases = [f"{known} is the one speaking", "someone else is"]
    if log10_lr < 0:
        cases = ["someone else is speaking", f"{known} is"]
    return f"The voice evidence is {times(log10_lr):,} times more probable if {cases[0]} than if {cases[1]}."


def remarks(finding: Finding) -> list[str]:
    """Return a finding's notes, without the one on its interval, for a place that does not give the interval."""
    return [note for note in finding.notes if note != BEYOND_BOUNDS]


def heard(analysis: Analysis, voice: Voice) -> str:
    """Tell a voice from the others by when it starts and how long it speaks."""
    start, speech_s = clock(int(_audible(voice.ranges)[0][0]))[:-2], voice.conditions.net_speech_s
    amount = f"{speech_s:.0f} s" if speech_s >= 2 else f"{speech_s:.1f} s"
    return f"first heard at {start}{voice.place(analysis.facts.tracks)}, speaks for {amount}"


def turns(ranges: Ranges, most: int) -> str:
    """List the times at which to listen, without those too short to hear."""
    return describe(_audible(ranges), most)


def selection(analysis: Analysis, voices: Sequence[int]) -> str:
    """Say which part of a recording was used."""
    parts, found = [analysis.facts.file], analysis.voices_found
    parts += [f"times {describe(analysis.chosen_times, 3)}"] if analysis.chosen_times else []
    only = analysis.voices[voices[0] - 1] if len(voices) == 1 else None
    if found > 1:
        parts.append(
            f"voice {only.number} of {found}{only.place(analysis.facts.tracks)}" if only else f"{found} voices"
        )
    parts.append(conditions(only.conditions if only else analysis.conditions))
    parts += [analysis.channels] if analysis.facts.channels > 1 or analysis.facts.tracks > 1 else []
    return "; ".join(parts)


def within_folder(file: str, folder: str) -> str:
    """Name a file from the last of its folders that has some name."""
    parts = PurePath(file).parts
    return "/".join(parts[len(parts) - 1 - parts[-2::-1].index(folder) :])


def conditions(measured: Conditions) -> str:
    """Describe the conditions of some speech."""
    return f"{measured.net_speech_s:.1f} s of speech, {_noise_and_band(measured.snr_db, measured.bandwidth_hz)}"


def stored_as(facts: Facts) -> str:
    """Describe a recording's format."""
    rate = f", {facts.bit_rate / 1000:.0f} kbit/s" if facts.bit_rate else ""
    return (
        f"{facts.codec} in {facts.container.partition(',')[0]}, {facts.sample_rate} Hz{rate}, {facts.duration_s:.2f} s"
    )


def level(facts: Facts) -> str:
    """Describe a recording's level."""
    loudness = f"{facts.rms_dbfs:.1f} dBFS RMS, peak {facts.peak_dbfs:.1f} dBFS, {facts.clipped_percent:.2f}% clipped"
    return loudness + (f"; {facts.blank_s:.1f} s hold no sound at all" if facts.blank_s else "")


def population(validation: Validation, roster: Roster | None) -> str:
    """Say what a ratio was calibrated on."""
    if roster is None:
        return f"built in: {validation.speakers} speakers, {validation.population}. It may not suit this case."
    size = f"{roster.speakers} speakers in {roster.sessions} sessions"
    return f"{size}, from the folder {roster.name}, brought to this case's conditions."


def figures(validation: Validation) -> str:
    """Say how well the system did."""
    done = validation.performance
    return (
        f"Cllr {done.cllr:.2f}, EER {done.eer_percent:.1f}%; misleading in {done.misleading_same_percent:.1f}% of "
        f"same-speaker and {done.misleading_different_percent:.1f}% of different-speaker pairs"
    )


def comparison_lines(result: Comparison) -> list[str]:
    """Write a comparison for the terminal."""
    lines = [line for finding in result.findings for line in (*_finding(finding, result), "")]
    for analysis, number in zip(result.known, result.known_voices, strict=True):
        lines += _exhibit("Known", analysis, [number])
    lines += _exhibit("Questioned", result.questioned, [each.voice.number for each in result.findings])
    lines += basis_lines(result.propositions, result.findings, result.population, result.engine)
    return [*lines, "", *result.notes, NOT_IDENTITY]


def basis_lines(
    propositions: Propositions, findings: Iterable[Finding], roster: Roster | None, engine: EngineIdentity
) -> list[str]:
    """Write what ratios are about, and what gave them."""
    lines = [_field("Same speaker", propositions.same), _field("Different", propositions.different)]
    lines += [_field("Population", population(each.validation, roster)) for each in findings if each.validation][:1]
    return [*lines, _field("Engine", f"{engine.name}, SHA-256 {engine.sha256[:16]}")]


def inspection_lines(found: Inspection) -> list[str]:
    """Write an inspection for the terminal."""
    speech = f"{found.net_speech_s:.1f} s net"
    if found.snr_db is not None and found.bandwidth_hz is not None:
        speech += f", {_noise_and_band(found.snr_db, found.bandwidth_hz)}"
    fields = [("SHA-256", found.sha256)]
    for track in found.tracks_read:
        facts = track.facts
        fields += [("Track", f"{facts.track} of {facts.tracks}")] if facts.tracks > 1 else []
        fields += [("Format", stored_as(facts)), ("Channels", f"{facts.channels} ({track})"), ("Level", level(facts))]
    fields += [("Tag", f"{name}: {' '.join(text.split())[:200]}") for name, text in found.tags.items() if text.strip()]
    fields += [("Damage", loss(each)) for each in found.damage]
    fields.append(("Speech", speech))
    for voice in found.voices:
        amount = f"{voice.conditions.net_speech_s:.1f} s{voice.place(found.tracks)}"
        fields.append((f"Voice {voice.number}", f"{amount}: {turns(voice.ranges, 8)}"))
        fields += [("  Signs of", "; ".join(voice.distortions))] if voice.distortions else []
        fields += [("  Overlapped", turns(voice.overlapped, 8))] if voice.overlapped else []
        fields += [("  In doubt", "it may be two people, or the same person as another voice")] * voice.doubtful
        fields += [("  Unfamiliar", "unlike any audio that the engines were validated on")] if voice.unfamiliar else []
    fields += [("Not comparable", found.unfit)] if found.unfit else []
    return [found.file, *(f"  {_field(name, text)}" for name, text in fields)]


def _audible(ranges: Ranges) -> Ranges:
    return tuple((start, end) for start, end in ranges if end - start >= SHORTEST_TURN_S) or ranges


def _noise_and_band(snr_db: float, bandwidth_hz: float) -> str:
    return f"SNR {snr_db:.0f} dB, band to {bandwidth_hz / 1000:.1f} kHz"


def _field(name: str, text: str) -> str:
    return f"{name + ':':16}{text}"


def _finding(finding: Finding, result: Comparison) -> list[str]:
    voice, several = finding.voice, len(result.findings) > 1
    quality = _noise_and_band(voice.conditions.snr_db, voice.conditions.bandwidth_hz)
    lines = [f"Voice {voice.number}: {heard(result.questioned, voice)}; {quality}"] if several else []
    if finding.log10_lr is None:
        lines.append(f"No ratio: {finding.problem}.")
    else:
        span = (
            "; 95% interval before the bounds {:+.2f} to {:+.2f}".format(*finding.interval) if finding.interval else ""
        )
        lines.append(
            f"Likelihood ratio {ratio_text(finding.log10_lr)} (log10 {finding.log10_lr:+.2f}{span}): "
            f"{verbal(finding.log10_lr)}."
        )
        lines.append(conclusion(finding.log10_lr))
    if validation := finding.validation:
        lines.append(f"In such conditions: {figures(validation)}." if validation.covered else validation.steps[-1])
    return [*lines, *finding.notes]


def _exhibit(role: str, analysis: Analysis, voices: Sequence[int]) -> list[str]:
    damage = [_field("  Damage", losses(analysis.damage))] if analysis.damage else []
    return [_field(role, selection(analysis, voices)), *damage]
