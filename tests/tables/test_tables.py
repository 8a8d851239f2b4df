from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alzoo.errors import AlzooError
from alzoo.tables import parse_table, read_table, to_dates, to_numbers, write_table

CLEAN = {"id": ["007", "b"], "age": ["70.5", ""], "note": ["x, y; z", "é"]}


def column(*cells):
    return pd.Series(cells, index=range(2, len(cells) + 2), name="when", dtype=str)


@pytest.mark.parametrize(
    "text",
    [
        'id,age,note\n007,70.5,"x, y; z"\nb,,é\n',
        "id\tage\tnote\r\n007\t70.5\tx, y; z\r\nb\tn/a\té",
        '\ufeffsep=;\nid;age;note\n007;70,5;"x, y; z"\nb;NA;é\n',
        'My study,,\nExported, 2024\n\nid,age,note,\n,,\n 007 , 70.5, "x, y; z",\n\nb,,é,\n,,\n',
        '# made by a script, on Monday, at noon\nid,age,note\n007,70.5,"x, y; z"\nid,age,note\nb,,é\n',
        ',,,\n,id,age,note\n,007,70.5,"x, y; z"\n,b,,é\n',
        "id|age|note\r007|70.5|x, y; z\rb||é\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert parse_table(text.encode(), "t.csv").to_dict("list") == CLEAN


def test_a_workbook_gives_text_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["id", "age", "date"], ["007", 70.0, datetime(2011, 3, 4)], [12, 70.5, None]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", line_index=True).to_dict("index") == {
        4: {"id": "007", "age": "70", "date": "2011-03-04"},
        5: {"id": "12", "age": "70.5", "date": ""},
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"\n\n", "empty"),
        ("t.csv", "a,b\né,1".encode("latin-1"), "not UTF-8"),
        ("t.csv", b"a,a\n1,2", "two columns called 'a'"),
        ("t.csv", b"a,b\n1,2\n3,70,5\n", "line 3: 3 cells"),
        ("t.csv", b"id,age\na,70,5\nb,71,5\nc,72,5\n", "line 2: 3 cells"),
        ("t.csv", b'a,b\n1,"2\n3,4\n', "line 2.*quotation"),
        ("t.xlsx", b"a,b", "not an xlsx"),
    ],
)
def test_a_damaged_table_is_refused_with_the_cause(name, content, message):
    with pytest.raises(AlzooError, match=message):
        parse_table(content, name)


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    write_table(pd.DataFrame({"=h": ["=1+1", "@a", "-3.5", None], "n": [-1.5, None, 2, 3]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=h,n\n'=1+1,-1.5\n'@a,\n-3.5,2.0\n,3.0\n"


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.text("=+-@'\",;|\t\n 1é#", max_size=6).map(str.strip), min_size=1, max_size=4), st.booleans())
def test_text_reads_back_unchanged(tmp_path_factory, cells, as_csv):
    path = tmp_path_factory.getbasetemp() / ("t.csv" if as_csv else "t.tsv")
    table = {"text": cells, "id": ["x"] * len(cells)}
    write_table(pd.DataFrame(table), path)
    assert read_table(path).to_dict("list") == table


@pytest.mark.parametrize(
    "cells",
    [
        ("2011-03-04", "2011-03-20T10:00:00+02:00"),
        ("2011/3/4", "20110320"),
        ("3/4/2011", "3/20/2011 10:00"),
        ("04/03/11", "20/03/11"),
        ("4.3.2011", "20.03.2011"),
        ("04-Mar-2011", "March 20, 2011"),
        ("04-Mar-11", "20MAR2011"),
    ],
)
def test_date_spellings(cells):
    assert to_dates(column(*cells, ""), "t.csv").tolist() == ["2011-03-04", "2011-03-20", ""]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("03/03/2011", "03/04/2011"), "line 3.*ambiguous"),
        (("20/03/2011", "03/20/2011"), "day comes first.*month first"),
        (("March 2011",), "not a whole date"),
        (("40606",), "not a whole date"),
        (("2011-02-30",), "not a whole date"),
    ],
)
def test_unclear_dates_are_never_guessed(cells, message):
    with pytest.raises(AlzooError, match=message):
        to_dates(column(*cells), "t.csv")


def test_numbers():
    assert to_numbers(column("0,5", "-1.5", "", "."), "t.csv").fillna(9).tolist() == [0.5, -1.5, 9, 9]
    with pytest.raises(AlzooError, match="line 3: when is 'old'"):
        to_numbers(column("1", "old"), "t.csv")
