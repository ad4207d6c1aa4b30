import os
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from earwitness import CaseFile, EarwitnessError
from earwitness.workbench import edits
from earwitness.workbench.folder import Folder
from earwitness.workbench.session import Session
from earwitness.workbench.speech import Choice

EXHIBITS = '[exhibits]\nA = "a.wav"  # seized\nB = {file = "b.wav"}\n\n[exhibits.C]\nfile = "c.wav"\n'
TYPED = {
    "tables": f'{EXHIBITS}[[known]]\nname = "K"\n[[known.recordings]]\nexhibit = "A"\n[[questioned]]\nexhibit = "B"\n',
    "inline": f'known = [{{name = "K", recordings = ["A"]}}]\nquestioned = ["B"]\n{EXHIBITS}',
    "lone": f'questioned = "B"\n{EXHIBITS}[known]\nname = "K"\nrecordings = "A"\n',
    "apart": f'[[questioned]]\nexhibit = "B"\n[[known]]\nname = "K"\nrecordings = {{exhibit = "A"}}\n{EXHIBITS}',
}
PIECES = [
    {"exhibit": "A"},
    {"exhibit": "B"},
    {"exhibit": "C", "voice": 2},
    {"exhibit": "C", "time": [[1, 2.5], [70, 80]]},
]


def opened(folder, typed="tables"):
    (folder / "case.toml").write_text(f"# My case\nformat_version = 1\n{TYPED[typed]}")
    session = Session(Folder(folder), folder / "case.toml", lambda: None)
    session.edit = lambda *steps: session.change("an edit", lambda case: edits.apply(case, Folder(folder), steps))
    return session


def label(old, new, was, time, **more):
    now = {"exhibit": "C", "time": time}
    return {"edit": "label", "old": old, "new": new, "was": was, "now": now, **more}


@pytest.mark.parametrize("typed", TYPED)
@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(range(4)), st.sampled_from([None, "questioned", "K", 'L "2"'])), max_size=6))
def test_roles_end_as_a_dict_would_have_them_and_undo_restores_each_byte(folder, typed, moves):
    session, roles = opened(folder, typed), {0: "K", 1: "questioned"}
    before = session.path.read_bytes()
    for piece, role in moves:
        side = role if role in (None, "questioned") else "known"
        session.edit({"edit": "assign", "choice": PIECES[piece], "role": side, "name": role if side == "known" else ""})
        roles[piece] = role
    speech = Session(Folder(folder), session.path, lambda: None).current().speech
    stored = [(each, name) for name, own in speech.known.items() for each in own]
    stored += [(each, "questioned") for each in speech.questioned.values()]
    assert sorted(map(repr, stored)) == sorted(
        repr((Choice.sent(PIECES[p]), role)) for p, role in roles.items() if role
    )
    assert all(speech.known.values())
    assert "# My case" in session.path.read_text() and "# seized" in session.path.read_text()
    after = session.path.read_bytes()
    for back, expected in ((True, before), (False, after)):
        for _ in moves:
            session.step(back=back)
        assert session.path.read_bytes() == expected


@pytest.mark.parametrize("typed", TYPED)
def test_a_role_follows_its_label_and_goes_with_it(folder, typed):
    session, voice = opened(folder, typed), PIECES[2]

    def recordings():
        return [
            (e.voice, e.ranges)
            for own in CaseFile(session.path).contents().known[0].selections
            for e in [own.exhibit()]
        ]

    session.edit({"edit": "assign", "choice": voice, "role": "known", "name": "K"})
    session.edit(label(None, "Voice 2", voice, [[1.23449, 2], [3_600.5, 3_700]], corrects=2))
    assert recordings() == [(None, None), (None, ((1.234, 2), (3_600.5, 3_700)))]
    corrected = {"exhibit": "C", "time": [[1.234, 2], [3_600.5, 3_700]]}
    session.edit(label("Voice 2", None, corrected, None, corrects=2) | {"now": voice})
    assert recordings() == [(None, None), (2, None)] and not session.current().speech.labels
    session.step(back=True)
    session.edit(label("Voice 2", "Voice 2", corrected, [], corrects=2))
    assert recordings() == [(None, None)]  # and not the whole of C, which has no times either
    session.edit({"edit": "rename", "role": "known", "old": "K", "new": "Ann"}, {"edit": "remove", "name": "C"})
    session.edit(
        {"edit": "exhibit", "name": "A", "key": "description", "text": 'a "call"\n[x]'}, {"edit": "remove", "name": "B"}
    )
    contents = session.current().contents
    assert [contents.known[0].name, contents.questioned, session.current().speech.labels] == ["Ann", [], []]
    assert tomllib.loads(session.path.read_text())["exhibits"] == {
        "A": {"file": "a.wav", "description": 'a "call"\n[x]'}
    }


@pytest.mark.parametrize("typed", TYPED)
def test_a_renamed_exhibit_keeps_its_place_roles_and_labels(folder, typed):
    session = opened(folder, typed)
    session.edit(label(None, "x", None, [[1, 2]]), {"edit": "voices", "name": "C", "number": 2})
    session.edit(*({"edit": "retitle", "old": old, "new": f"{old}/1"} for old in "CAB"))
    case = Session(Folder(folder), session.path, lambda: None).current()
    assert [(name, each.file) for name, each in case.contents.exhibits.items()] == [
        (f"{c}/1", f"{c.lower()}.wav") for c in "ABC"
    ]
    assert [each.exhibit for each in (*case.speech.choices, case.speech.labels[0].choice)] == ["A/1", "B/1", "C/1"]
    assert case.speech.voices == {"C/1": 2} and "# seized" in case.text


def test_a_refused_or_failed_edit_changes_nothing(folder, monkeypatch):
    session = opened(folder)
    session.edit(
        label(None, "x", None, [[1, 2]]), {"edit": "assign", "choice": PIECES[2], "role": "known", "name": "L"}
    )
    before, harmless = session.path.read_bytes(), {"edit": "detail", "key": "notes", "text": "n"}
    for step, cause in (
        (label(None, "x", None, [[3, 4]]), "already has a label"),
        (label(None, "y", None, [[4, 3]]), "must start at 0 or later"),
        ({"edit": "rename", "role": "known", "old": "L", "new": "K"}, "two of the known"),
        ({"edit": "exhibit", "name": "A", "key": "format", "text": "nonsense"}, "nonsense"),
        ({"edit": "detail", "key": "case", "text": "\udcff"}, "not valid Unicode"),
    ):
        with pytest.raises(EarwitnessError, match=cause):
            session.edit(harmless, step)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EarwitnessError, match="No space left"):
        session.edit(harmless)
    assert session.path.read_bytes() == before == session.current().text.encode()
    assert list(folder.iterdir()) == [session.path] and len(session.done) == 1


def test_what_another_program_saves_is_taken_up_and_never_overwritten(folder):
    session = opened(folder)
    session.edit({"edit": "detail", "key": "case", "text": "1"})
    session.path.write_text("format_version = 1\nexaminer = \n")
    with pytest.raises(EarwitnessError, match="is not valid TOML"):
        session.step(back=True)
    session.path.write_text('format_version = 1\nexaminer = "E"\n')
    session.step(back=True)
    session.edit({"edit": "detail", "key": "case", "text": "2"})
    assert tomllib.loads(session.path.read_text()) == {"format_version": 1, "examiner": "E", "case": "2"}


def test_choosing_a_file_forgets_only_its_own_hash(folder):
    (folder / "people").mkdir()
    session = opened(folder)
    hashes = {"people": "0" * 64, "grid.csv": "1" * 64}
    session.change(
        None, lambda case: case.document.update(mains="grid.csv", population={"folder": "people"}, hashes=hashes)
    )
    session.edit({"edit": "file", "key": "population", "path": "people"})
    assert session.current().contents.hashes == {"grid.csv": "1" * 64}
