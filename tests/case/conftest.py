import pytest
import soundfile

from earwitness.audio.recording import RATE

TYPED = """\
# Typed by hand.
format_version = 1
case = "K-7"
examiner = "A. N. Examiner"

[exhibits]
"A/1" = { file = "a.wav", description = "Interview of <b>Ann</b>" }
"B/1" = "b.wav"  # the second interview
Call = "call.wav"
Room = "room.wav"
Pocket = "pocket.wav"

[[known]]
name = "Ann"
recordings = [{ exhibit = "A/1", time = "0:00-0:07" }]

[[known]]
name = "Bob"
recordings = "B/1"

[[questioned]]
exhibit = "Call"

[[questioned]]
exhibit = "Room"
voices = 2

[[questioned]]
exhibit = "Pocket"
"""


@pytest.fixture(scope="session")
def typed_case(speech, tmp_path_factory):
    """Make a folder with a case that is not yet sealed. Ann speaks in the call, and Bob second in the room."""

    def make():
        folder, other = tmp_path_factory.mktemp("case"), speech["john2"]
        sounds = {"a": speech["interview"][: 8 * RATE], "b": other[: 8 * RATE], "call": speech["call"][: 6 * RATE]}
        sounds["room"] = [*speech["cori3"][: 6 * RATE], *other[9 * RATE : 15 * RATE]]
        sounds["pocket"] = [0.0] * 2 * RATE
        for name, samples in sounds.items():
            soundfile.write(folder / f"{name}.wav", samples, RATE)
        (folder / "case.toml").write_text(TYPED)
        return folder / "case.toml"

    return make
