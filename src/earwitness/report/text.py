"""Results in plain words, for the terminal and for the page."""

from earwitness.audio.ranges import describe
from earwitness.audio.stream import Facts
from earwitness.evidence.validation import Validation
from earwitness.evidence.verbal import ratio_text, times, verbal
from earwitness.exhibit.losses import loss, losses
from earwitness.features.quality import Conditions
from earwitness.speaker.compare import Comparison
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.finding import Finding
from earwitness.speaker.inspect import Inspection

NOT_IDENTITY = "The ratio is not the probability that the speakers are the same, and a cloned voice is not excluded."


def conclusion(log10_lr: float) -> str:
    """State a ratio as a sentence."""
    if times(log10_lr) == 1:
        return "The voice evidence is about as probable if the known speaker is the one speaking as if someone else is."
    cases = ["the known speaker is the one speaking", "someone else is"]
    if log10_lr < 0:
        cases = ["someone else is speaking", "the known speaker is"]
    return f"The voice evidence is {times(log10_lr):,} times more probable if {cases[0]} than if {cases[1]}."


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


def population(validation: Validation) -> str:
    """Say what a ratio was calibrated on."""
    if validation.built_in:
        return f"built in: {validation.speakers} speakers, {validation.population}. It may not suit this case."
    return f"{validation.speakers} speakers of {validation.population}, brought to this case's conditions."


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
    lines += [_field("Same speaker", result.propositions.same), _field("Different", result.propositions.different)]
    for analysis, number in zip(result.known, result.known_voices, strict=True):
        lines += _exhibit("Known", analysis, number)
    only = result.findings[0].voice.number if len(result.findings) == 1 else None
    lines += _exhibit("Questioned", result.questioned, only)
    lines += [_field("Population", population(f.validation)) for f in result.findings if f.validation][:1]
    lines.append(_field("Engine", f"{result.engine.name}, SHA-256 {result.engine.sha256[:16]}"))
    return [*lines, "", *result.notes, NOT_IDENTITY]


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
    fields += [("Damage", loss(each)) for each in found.damage]
    fields.append(("Speech", speech))
    for voice in found.voices:
        amount = f"{voice.conditions.net_speech_s:.1f} s{voice.place(found.tracks)}"
        fields.append((f"Voice {voice.number}", f"{amount}: {describe(voice.ranges, 8)}"))
        fields += [("  Signs of", "; ".join(voice.distortions))] if voice.distortions else []
        fields += [("  Unfamiliar", "unlike any audio that the engines were validated on")] if voice.unfamiliar else []
    fields += [("Not comparable", found.unfit)] if found.unfit else []
    return [found.file, *(f"  {_field(name, text)}" for name, text in fields)]


def _noise_and_band(snr_db: float, bandwidth_hz: float) -> str:
    return f"SNR {snr_db:.0f} dB, band to {bandwidth_hz / 1000:.1f} kHz"


def _field(name: str, text: str) -> str:
    return f"{name + ':':16}{text}"


def _finding(finding: Finding, result: Comparison) -> list[str]:
    voice, several = finding.voice, len(result.findings) > 1
    name = f"Voice {voice.number}{voice.place(result.questioned.facts.tracks)}"
    lines = [f"{name}, at {describe(voice.ranges, 4)}: {conditions(voice.conditions)}"] if several else []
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


def _exhibit(role: str, analysis: Analysis, number: int | None) -> list[str]:
    parts = [analysis.facts.file]
    if analysis.voices_found > 1:
        place = analysis.voices[number - 1].place(analysis.facts.tracks) if number else ""
        parts.append(
            f"voice {number} of {analysis.voices_found}{place}" if number else f"{analysis.voices_found} voices"
        )
    parts.append(conditions(analysis.voices[number - 1].conditions if number else analysis.conditions))
    parts += [f"times {describe(analysis.chosen_times, 3)}"] if analysis.chosen_times else []
    parts += [analysis.channels] if analysis.facts.channels > 1 or analysis.facts.tracks > 1 else []
    return [_field(role, "; ".join(parts)), *([_field("  Damage", losses(analysis.damage))] if analysis.damage else [])]
