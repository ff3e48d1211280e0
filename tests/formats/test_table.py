"""Delimited files as people save them."""

import csv
import gzip
import io
from unittest.mock import patch

import duckdb
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mrteach as mr
from mrteach.formats.delimited.writer import format_csv_lines
from mrteach.formats.files import FormatError
from mrteach.formats.splits import read_all_records

COLUMNS = ["id", "name", "city"]
ROWS = [("007", "小林", "NA"), ("2", None, "San José")]
CLEAN = "id,name,city\n007,小林,NA\n2,,San José\n"


def read_records(table, **options):
    return list(mr.run(mr.Job(mr.Mapper, reducers=0), table, **options).records)


def read_rows(table):
    """The rows, which the reference join's own reader must give too."""
    rows = [row for _line_number, row in read_all_records(table)]
    no_keys = pd.DataFrame({"key": [None]})
    frame = mr.reference_join(table, no_keys, left_on=table.columns[0], right_on="key", how="anti")
    assert list(map(tuple, frame.values.tolist())) == rows
    return rows


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "id;name;city\r\n007;小林;NA\r\n2;;San José",
        "id\tname\tcity\r007\t小林\tNA\r2\t\tSan José\r",
        "id|name|city|\n007|小林|NA|\n2||San José|\n",
        "id,name,city\n007,小林,NA,\n2,,San José,\n",
        "id,name,city,\n007,小林,NA\n2,,San José\n",
        "id,name,city,,\n007,小林,NA,,\n2,,San José,,\n",
        '\ufeff"id","name","city"\n"007","小林","NA"\n"2","","San José"\n',
        "\n,,\nid,name,city\n\n007,小林,NA\n,,\n  \n2,,San José\n\n\n",
        ' id , name , city \n 007 , "小林" , NA \n2, , San José\n',
        "sep=;\nid;name;city\n007;小林;NA\n2;;San José\n",
    ],
)
def test_saved_file_reads_as_the_clean_one(text, write_file):
    table = mr.Table(write_file("表 1.csv", text))
    assert (table.columns, read_rows(table)) == (COLUMNS, ROWS)


def test_gzip_other_separators_and_other_encodings(write_file):
    assert read_rows(mr.Table(write_file("a.csv.gz", gzip.compress(CLEAN.encode())))) == ROWS
    assert read_rows(mr.Table(write_file("b.dat", CLEAN.replace(",", "::")), sep="::")) == ROWS
    for encoding in ("gbk", "utf-16"):
        path = write_file("c.csv", CLEAN.encode(encoding))
        assert read_rows(mr.Table(path, encoding=encoding)) == ROWS


def test_directory_of_files_with_equal_columns_is_one_table(write_file):
    write_file("parts/a.csv", "id,n\n1,x\n")
    directory = write_file("parts/b.csv", "ID;N\n2;y\n").parent
    assert read_rows(mr.Table(directory)) == [("1", "x"), ("2", "y")]
    write_file("parts/c.csv", "n,id\nz,3\n")
    with pytest.raises(mr.Error, match="c.csv has the columns"):
        mr.Table(directory)


def test_each_file_of_a_directory_keeps_its_own_dialect(write_file):
    texts = ["id,n\n0,x\n", "id,n\n1,x\n", "id,n\n2,x,\n", "\nid,n\n3,x\n", "id,n\n4,x\n"]
    paths = [write_file(f"parts/{index}.csv", text) for index, text in enumerate(texts)]
    assert sorted(read_rows(mr.Table(paths[0].parent))) == [(digit, "x") for digit in "01234"]


def test_file_without_a_header(write_file):
    path = write_file("a.txt", "\ufeff1|a|\n2|b|\n")
    assert mr.Table(path, header=False).columns == [0, 1]
    assert read_rows(mr.Table(path, header=False, columns=COLUMNS))[0] == ("1", "a", None)
    late = write_file("b.txt", "1,a,\n" * 500 + "2,b,c\n")
    assert read_rows(mr.Table(late, header=False))[-2:] == [("1", "a", None), ("2", "b", "c")]


@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        ('" a ",NA', {"missing": ["NA"]}, (" a ", None)),
        ('1,"say ""a"" , b" ', {}, ("1", 'say "a" , b')),
        ('1 , " x " ', {}, ("1", " x ")),
        ('" x ", x ', {}, (" x ", "x")),
        ('1,15" screen', {}, ("1", '15" screen')),
        ('1,"C:\\dir\\"', {}, ("1", "C:\\dir\\")),
        ('1,"12 Main St\nSpringfield, IL"', {}, ("1", "12 Main St\nSpringfield, IL")),
        ('1,"12 Main St\nApt 4,NY"', {}, ("1", "12 Main St\nApt 4,NY")),
        ('1,"a\n2,b"', {"quoting": "double"}, ("1", "a\n2,b")),
        ('1,"C:\\x \\"a\\", \\\\"', {"quoting": "backslash"}, ("1", 'C:\\x "a", \\')),
        ('1::"a::b\x1f"', {"sep": "::"}, ("1", "a::b\x1f")),
        ('  1   "a  b"  ', {"sep": r"\s+"}, ("1", "a  b")),
        ("1  San José ", {"sep": r"\s\s+"}, ("1", "San José")),
    ],
)
def test_text_inside_quotes_is_not_altered(line, options, expected, write_file):
    path = write_file("a.csv", line + "\n")
    assert read_rows(mr.Table(path, header=False, **options)) == [expected]


@pytest.mark.parametrize(
    ("text", "cause", "expected"),
    [
        ("Sales 2024\nid,n\n1,a\n2,b\n", "line 1.*title.*line 2", [("1", "a"), ("2", "b")]),
        ("Sales 2024\n\nid;n\n1;a\n", "line 1.*title.*line 3", [("1", "a")]),
        ("Sales 2024,,\nid,n,c\n1,a,b\n", "line 1.*title", [("1", "a", "b")]),
        ("Sales, 2024\nid,n,c\n1,a,b\n", "line 1.*title", [("1", "a", "b")]),
        ("Shop:,North,\nDay:,Monday,\n,,\nid,n,c\n1,a,b\n", "title.*line 4", [("1", "a", "b")]),
        ("# one\n# two, three\nid,n,c\n1,a,b\n2,c,d\n", "title.*line 3", None),
        (
            '"Source","WDI",\n\n"Updated","2026-01-01",\n\n"Land","Code","2020",\n"A","AA","1",\n',
            "title.*line 5",
            [("A", "AA", "1")],
        ),
        ('k\tn\n1\t"Hi\n2\tok\n3\t15"\n', "line 2.*line 4.*separate rows", None),
        ('k,n\nu1,"Hi\nu2,15"\n', "line 2.*separate rows", [("u1", '"Hi'), ("u2", '15"')]),
        ('k,n\n"Hi,1\n15",2\n', "line 2.*separate rows", [('"Hi', "1"), ('15"', "2")]),
        ('k,n,m\n1,"a,b\n2,c,d"\n', "line 2.*separate rows", [("1", '"a', "b"), ("2", "c", 'd"')]),
        ('k\tn\n1\t"Hi" she said\n', "line 2: .*quote", [("1", '"Hi" she said')]),
        ('k,n\n1,"a\n2,b\n', "line 2: a field begins with a quote", [("1", '"a'), ("2", "b")]),
        ('k,n\n1,"say \\"a\\""\n', "line 2: .*backslash", [("1", 'say "a"')]),
        ('k,n\n1,"5\\",6"\n', "(?s)line 2: .*backslash", [("1", '5",6')]),
        ("id   name\n1    Ann\n22   Bo\n", "fixed-width", [("1", "Ann"), ("22", "Bo")]),
        (" id  name\n  1   Ann\n 22    Bo\n", "fixed-width", [("1", "Ann"), ("22", "Bo")]),
        ("a  Li,Na\nb  Wu,Yi\n", "fixed-width", [("b", "Wu,Yi")]),
        ("a,b;c\n1,2;3\n", "could be ',' or ';'", [("1,2", "3")]),
        ("id,id\n1,2\n", "'id' is repeated", [("id", "id"), ("1", "2")]),
        ("id,n\n1,a\nid,n\n2,b\n", "line 3: this line repeats the header", None),
        ("id,n\n1,小林\n".encode("gbk"), "line 2.*not utf-8", [("1", "小林")]),
        ("id,n\n1,a\n".encode("utf-16-le"), "UTF-16", [("1", "a")]),
    ],
)
def test_refusal_names_the_cause_and_an_option_that_works(text, cause, expected, write_file):
    path = write_file("a.csv", text)
    with pytest.raises(FormatError, match=cause) as refusal:
        read_records(mr.Table(path))
    [(name, value)] = refusal.value.options.items()
    assert f"mr.Table('a.csv', {name}={value!r})" in str(refusal.value)
    rows = read_rows(mr.Table(path, **refusal.value.options))
    assert rows == expected if expected else rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,n\n1,a\n2,b,c\n", "a.csv, line 3: this row has 3 fields, but line 1 has 2"),
        ("a.csv", "id,name\n1,a\n2\n3,c\n", "line 3: this row has 1 field"),
        ("a.csv", "id,name\n1,a,x\n2,b,y\n", "line 2: this row has 3 fields"),
        ("a.csv", 'k,v\n1,"a, b\n2,c, d\n3,e"\n', "line 2: .*separate rows"),
        ("a.csv", "", "empty"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\x08\xff", "Excel"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "could not read"),
    ],
)
def test_broken_file_is_refused_with_the_cause(name, content, message, write_file):
    with pytest.raises(mr.Error, match=message):
        read_records(mr.Table(write_file(name, content)))


@pytest.mark.parametrize("split_size", [None, 5000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_invalid_byte_is_located_far_into_the_file(line_end, split_size, write_file):
    text = line_end.join(["id,name", *["1,小林"] * 9000, "2,"])
    path = write_file("a.csv", text.encode() + b"\xff\n3,x\n")
    for source in (mr.Table(path), path):
        with pytest.raises(mr.Error, match="a.csv, line 9002: these bytes are not utf-8"):
            read_records(source, split_size=split_size)


@pytest.mark.parametrize(
    ("start", "repeated"), [(b"1,", b"x"), (b'1,"', b"x" * 1023 + b"\n")], ids=["line", "field"]
)
def test_line_or_field_past_the_limit_is_refused(start, repeated, write_file):
    megabyte = gzip.compress(repeated * (2**20 // len(repeated)))
    path = write_file("a.csv.gz", gzip.compress(b"id,n\n" + start) + megabyte * 1000)
    with pytest.raises(mr.Error, match="a.csv.gz, line 2: .* limit of 64 MiB"):
        read_records(mr.Table(path))
    if repeated == b"x":
        with pytest.raises(mr.Error, match="a.csv.gz, line 2: .* limit of 64 MiB"):
            read_records(path)


def test_literal_quote_beside_a_quoted_line_break_survives_splitting(write_file):
    table = mr.Table(write_file("a.csv", "size,note\n" + '15","a\nb"\n' * 5))
    for split_size in range(8, 20):
        rows = [row for _line_number, row in read_records(table, split_size=split_size)]
        assert rows == [('15"', "a\nb")] * 5


def test_columns_replace_a_header_but_not_a_row(write_file):
    path = write_file("a.csv", "u001,senge\nu002,laoli\n")
    with pytest.raises(mr.Error, match="header=False"):
        mr.Table(path, columns=["uid", "name"])
    assert read_rows(mr.Table(path, columns=["uid", "name"], header=True)) == [("u002", "laoli")]
    for header in ("shop,Q1,Q2", "shop,2023,2024"):
        path = write_file("b.csv", header + "\na,1,2\n")
        assert read_rows(mr.Table(path, columns=COLUMNS)) == [("a", "1", "2")]


def create_rows(pieces):
    field = st.lists(st.sampled_from(pieces), max_size=4).map("".join)
    rows = st.lists(st.tuples(field, field), min_size=1, max_size=20)
    return rows.map(lambda rows: [(f"r{index}", *row) for index, row in enumerate(rows)])


PIECES = ["a", "猫", ",", ";", "\t", "|", '"', "\\", "\n", "\r\n", "x y", "NA"]


@given(
    rows=create_rows([*PIECES, " ", "\r"]),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    split_size=st.integers(1, 90),
)
def test_quoted_fields_read_as_in_pandas_and_duckdb(
    rows, separator, line_end, split_size, tmp_path_factory
):
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=1)
        writer.writerows([COLUMNS, *rows])
    table = mr.Table(path, missing=(), quoting="double")
    frame = pd.read_csv(path, sep=separator, dtype=str, na_filter=False)
    by_duckdb = duckdb.sql(
        "from read_csv(?, delim=?, new_line=?, header=true, auto_detect=false,"
        """ quote='"', escape='"', allow_quoted_nulls=false,"""
        " columns={'a': 'text', 'b': 'text', 'c': 'text'})",
        params=[str(path), separator, repr(line_end)[1:-1]],
    ).fetchall()
    assert read_rows(table) == list(map(tuple, frame.values.tolist())) == by_duckdb == rows
    expected = read_records(table)
    for block_length in (7, 2**15):
        with patch("mrteach.formats.delimited.table._BLOCK_LENGTH", block_length):
            assert sorted(read_records(table, split_size=split_size)) == expected


@given(
    rows=create_rows([piece for piece in PIECES if piece != "\t"]),
    separator=st.sampled_from(",;\t|"),
    split_size=st.integers(1, 90),
)
@example(rows=[("r0", "a\n" * 40_000, "b"), ("r1", "c", "d")], separator=",", split_size=50_000)
def test_any_split_size_gives_what_the_csv_module_wrote(
    rows, separator, split_size, tmp_path_factory
):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows([COLUMNS, *rows])
    path = tmp_path_factory.getbasetemp() / "minimal.csv"
    path.write_bytes(text.getvalue().encode())
    table, lines = mr.Table(path, missing=()), text.getvalue().splitlines()
    records = read_records(table)
    assert read_rows(table) == rows
    assert all(lines[line_number - 1].startswith(row[0]) for line_number, row in records)
    assert sorted(read_records(table, split_size=split_size)) == records


@given(rows=create_rows([*PIECES, " ", "\r", "\u3000"]))
def test_written_csv_reads_back_unchanged(rows, tmp_path_factory):
    lines = format_csv_lines([tuple(COLUMNS), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes("\n".join(lines).encode())
    assert list(map(tuple, csv.reader(lines[1:]))) == rows
    assert read_rows(mr.Table(path, missing=(), sep=",", quoting="double")) == rows
