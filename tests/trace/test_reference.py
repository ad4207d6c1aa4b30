from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from earwitness.base.errors import EarwitnessError
from earwitness.trace.mains.reference import read_reference

BEGINS = datetime(2024, 3, 15, 23, 59, 30)
HERTZ = (50 + 0.03 * np.sin(np.arange(60) / 7)).round(3)
ROWS = [(BEGINS + timedelta(seconds=index), index, value) for index, value in enumerate(HERTZ)]


@pytest.fixture
def table(tmp_path):
    def write(heading, form, rows=ROWS, *, name="grid.csv", encoding="utf-8", comma=False):
        lines = [form.format(t=time, n=index + 990, unix=index + 1_710_547_170, f=value) for time, index, value in rows]
        text = "\r\n".join(
            [heading, *(line.replace("50.", "50,").replace("49.", "49,") if comma else line for line in lines)]
        )
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("heading", "form", "options", "begins", "first_s"),
    [
        ("time_s,frequency", "{n},{f}", {}, None, 990),
        ("", "{n:.18e} {f:.18e}", {}, None, 990),
        ("Frequency\tRow\tSeconds", "{f}\t{unix}\t{n}", {"encoding": "utf-16"}, None, 990),
        ("unix,f", "{unix},{f}", {}, BEGINS.replace(tzinfo=UTC), 0),
        ("dtm,f", "{t:%Y-%m-%d %H:%M:%S} +01:00,{f}", {}, BEGINS.replace(hour=22, tzinfo=UTC), 0),
        ("Grid data\n\nTime,Value", '"{t:%Y-%m-%dT%H:%M:%S}","{f}"', {"encoding": "utf-8-sig"}, BEGINS, 0),
        ("Datum;Zeit;Frequenz", "{t:%d.%m.%Y;%H:%M:%S};{f}", {"comma": True}, BEGINS, 0),
        ("Date,Hz", "{t:%m/%d/%Y %I:%M:%S %p},{f}", {}, BEGINS, 0),
        ("Time,Hz", "{t:%H:%M:%S},{f}", {}, None, 0),
    ],
)
def test_tables_as_operators_and_spreadsheets_write_them(table, heading, form, options, begins, first_s):
    reference = read_reference(table(heading, form, **options))
    assert reference.deviation_hz == pytest.approx(HERTZ - 50, abs=1e-5)
    assert (reference.nominal_hz, reference.begins, reference.first_s) == (50, begins, first_s)


def test_a_folder_is_joined_by_date_with_short_gaps_bridged_and_long_ones_left(table, tmp_path):
    table("t,f", "{t},{f}", ROWS[40:], name="a.csv")
    table("t,f", "{t},{f}", [*ROWS[:5], (ROWS[5][0], 5, 0.0), *ROWS[6:20]], name="b.csv")
    reference = read_reference(tmp_path)
    expected = np.r_[HERTZ[:20], np.full(20, np.nan), HERTZ[40:]] - 50
    assert reference.deviation_hz == pytest.approx(expected, abs=1e-3, nan_ok=True) and len(reference.files) == 2


def test_rows_that_come_faster_are_averaged(table):
    rows = [(BEGINS + timedelta(seconds=index / 10), index, value) for index, value in enumerate(HERTZ)]
    reference = read_reference(table("t,f", "{t:%Y-%m-%d %H:%M:%S.%f},{f}", rows))
    assert reference.deviation_hz == pytest.approx(HERTZ.reshape(6, 10).mean(1) - 50, abs=1e-5)


def test_a_date_that_reads_two_ways_is_not_guessed(table):
    assert read_reference(table("t,f", "01/02/2024 {t:%H:%M:%S},{f}", ROWS[:30])).begins is None


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("{f}", "has no rows with a time"),
        ("{n},0.01", "has no rows with a time"),
        ('"{n:,}",{f}', "thousands separator"),
        ("45366.0{n:05},{f}", "not seconds"),
        ("{n}00,{f}", "needs a row every 15 s"),
        ("2024-02-31 {t:%H:%M:%S},{f}", "does not exist"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_its_cause(table, form, cause):
    with pytest.raises(EarwitnessError, match=cause):
        read_reference(table("time,f", form))


def test_what_is_no_table_is_refused_with_its_cause(tmp_path, wav, rng):
    (tmp_path / "grid.xlsx").write_bytes(b"PK\3\4")
    causes = {
        tmp_path / "grid.xlsx": "save or unpack it as CSV",
        tmp_path / "absent.csv": "absent.csv",
        wav("noise.wav", rng.normal(0, 0.1, 30_000), 1_000): "holds no mains hum",
    }
    for path, cause in causes.items():
        with pytest.raises(EarwitnessError, match=cause):
            read_reference(path)
