import hashlib
import shutil

import pytest

from earwitness import CaseFile, EarwitnessError, run_case


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def path(typed_case):
    return typed_case()


@pytest.fixture
def sealed(path):
    case = CaseFile(path)
    case.seal()
    case.save()
    return path


def test_sealing_records_each_hash_and_keeps_what_was_typed(sealed):
    text, exhibits = sealed.read_text(), CaseFile(sealed).contents().exhibits
    assert [each.sha256 for each in exhibits.values()] == [sha256(each.path) for each in exhibits.values()]
    assert text.startswith("# Typed by hand.\n") and "# the second interview" in text
    assert CaseFile(sealed).contents().engine == "compact"


def test_a_case_without_hashes_is_refused(path):
    with pytest.raises(EarwitnessError, match="no sha256 for exhibit 'A/1' or for 4 more; record the hashes"):
        run_case(path)


def test_changed_and_missing_exhibits_are_refused_together_and_sealing_does_not_hide_them(sealed):
    with (sealed.parent / "b.wav").open("ab") as file:
        file.write(b"\0")
    (sealed.parent / "call.wav").unlink()
    case = CaseFile(sealed)
    assert case.seal() == []
    with pytest.raises(EarwitnessError, match=r"'B/1' \(.*\) has changed.*'Call' \(.*\) is missing"):
        run_case(case)


def test_a_changed_population_or_label_file_is_refused(sealed, examples):
    folder, case = sealed.parent, CaseFile(sealed)
    shutil.copytree(examples / "population/lj1", folder / "people/lj1")
    (folder / "a.txt").write_text("0\t7\tAnn\n")
    case.document["population"] = {"folder": "people"}
    case.document["known"][0]["recordings"] = [{"exhibit": "A/1", "labels": "a.txt"}]
    assert case.seal() == ["people", "a.txt"]
    lines = sorted(f"{sha256(file)}  lj1/{file.name}\n" for file in (folder / "people/lj1").iterdir())
    assert case.contents().hashes["people"] == hashlib.sha256("".join(lines).encode()).hexdigest()
    (folder / "people/lj1/2.opus").unlink()
    (folder / "a.txt").write_text("0\t6\tAnn\n")
    with pytest.raises(EarwitnessError, match=r"people has changed.*a\.txt has changed"):
        run_case(case)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format_version = 1\n", "", "is no case file"),
        ("format_version = 1", "format_version = 2\nnew = 1", "version 2; upgrade"),
        ("examiner =", "Examinor =", "unknown key 'Examinor'; did you mean 'examiner'"),
        ('recordings = "B/1"', 'recordings = "B1"', "known 2, recordings 1: there is no exhibit 'B1'"),
        ('"0:00-0:07"', '"soon"', "known 1, recordings 1: .*soon"),
        ('"0:00-0:07"', "7", "time must be text"),
        ("voices = 2", 'voices = "two"', "voices must be a whole number"),
        ("voices = 2", "voice = 0", "questioned 2"),
        ("voices = 2", "conditions = { snr = 5 }", "apply to a population"),
        ('"Bob"', '"Ann"', "two of the known are called 'Ann'"),
        ('"call.wav"', '"C:\\Users\\call.wav"', "not valid TOML.*single quotes"),
        ('"call.wav"', '"tapes\\new.wav"', "control character.*single quotes"),
        ('"K-7"', "\u201cK-7\u201d", "use straight quotes"),
        ('"call.wav"', '{ file = "call.wav", sha256 = "abc" }', "64 hexadecimal digits"),
    ],
)
def test_a_mistake_is_named_in_one_line(path, old, new, cause):
    path.write_text(path.read_text().replace(old, new), encoding="utf-8")
    with pytest.raises(EarwitnessError, match=cause) as refusal:
        CaseFile(path)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_reads_the_same_and_keeps_its_own_hash(sealed, encoding):
    before = CaseFile(sealed)
    sealed.write_text(sealed.read_text(), encoding=encoding, newline="\r\n")
    after = CaseFile(sealed)
    assert after.document == before.document
    assert after.sha256 == sha256(sealed)
    after.document["notes"] = "More."
    promised = after.sha256
    after.save()
    assert promised == sha256(sealed)


def test_saving_never_loses_another_edit_or_writes_a_mistake(sealed):
    ours, theirs = CaseFile(sealed), CaseFile(sealed)
    theirs.document["notes"] = "Theirs."
    theirs.save()
    ours.document["notes"] = "Ours."
    with pytest.raises(EarwitnessError, match="changed since it was opened"):
        ours.save()
    theirs.document["nots"] = ""
    with pytest.raises(EarwitnessError, match="unknown key"):
        theirs.save()
    assert CaseFile(sealed).contents().notes == "Theirs."


def test_a_case_that_is_built_in_python_can_be_moved(path, tmp_path):
    case = CaseFile(path.with_name("new.toml"), create=True)
    assert case.add_exhibit(path.with_name("a.wav")) == "a.wav"
    case.save()
    moved = shutil.copytree(path.parent, tmp_path / "moved")
    listed = CaseFile(moved / "new.toml").contents().exhibits["a.wav"]
    assert (listed.path, listed.sha256) == (moved / "a.wav", sha256(moved / "a.wav"))
