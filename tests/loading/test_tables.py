import pytest

from mockrun.loading.tables import MOST_ROWS, read_table
from mockrun.model.problem import InvalidScenarios

CLEAN = 'name,zip\nZoë,00501\n"Lee, Jr",1.10\n'
PEOPLE = [("Zoë", "00501"), ("Lee, Jr", "1.10")]


def read(folder, content, variables=("name", "zip"), name="t.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(str(folder / name), variables)
    return [tuple(row.cells[table.columns[each]] for each in variables) for row in table.rows]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "name\tzip\nZoë\t00501\nLee, Jr\t1.10\n".encode("utf-16"),
        "sep=;\nNAME;Zip\nZoë;00501\nLee, Jr;1.10\n",
        "name|zip\nZoë|00501\nLee, Jr|1.10\n",
        'People, as of "today\nExported,2024-01-02\n\n' + CLEAN + ",\n\n",
        "Name;;\n;;\nname;zip;\nZoë;00501;\n;;\nLee, Jr;1.10;\n",
        '"zip","name"\n"00501","Zoë"\n"1.10","Lee, Jr"\n',
        'name     , zip\nZoë      , 00501\n"Lee, Jr", 1.10\n',
        'name,zip\nZoë,00501,\n"Lee, Jr",1.10,\n',
        ',name,zip\n0,Zoë,00501\n1,"Lee, Jr",1.10\n',
        "name;zip;Notes, if any\nZoë;00501;\nLee, Jr;1.10;x\n",
    ],
    ids=range(14),
)
def test_a_table_is_read_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == PEOPLE


def test_a_cell_stays_text(tmp_path):
    cells = read(tmp_path, 'name,zip\n" a ","two\r\nlines"\n\'b\',"say ""hi"""\n c\\n,\n')
    assert cells == [(" a ", "two\r\nlines"), ("'b'", 'say "hi"'), (" c\\n", "")]


def test_one_column_may_have_a_title(tmp_path):
    assert read(tmp_path, "Some people\nName\nAda\n\na;b\n", ["name"]) == [("Ada",), ("a;b",)]
    assert read(tmp_path, "name\nLee, Jr\n", ["name"], "t.tsv") == [("Lee, Jr",)]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "is empty"),
        ("Title\nname,zip\n,\n", 2, "no rows"),
        ("Title\nname,zip,Name\na,b,c\n", 2, '"Name" twice'),
        ('name,zip\n"a\nb",1\nAda\n', 4, "has 1 cell, but the header on line 1 names 2"),
        ("name,zip\nLee, Jr,1\n", 2, "has 3 cells"),
        ("name,zip,\nLee, Jr,1\n", 2, "has 3 cells"),
        ("name,zip\nAda,1\nLee, Jr,\n", 3, "has 3 cells"),
        ('name,zip\nAda,1\n"Lee,2\nBob,3\n', 3, 'must end with "'),
        ("name,zip\nAda,1\nZoë,2\n".encode("cp1252"), 3, "UTF-8"),
        ("```csv\nname,zip\nAda,1\n```\n", 4, "Markdown fence"),
        (b"PK\x03\x04\x14\x00\xff", 0, "save it as CSV"),
        ("name,zip\n" + "a,b\n" * (MOST_ROWS + 1), MOST_ROWS + 2, "limit of 10,000 rows"),
    ],
    ids=range(12),
)
def test_a_faulty_table_names_its_line(tmp_path, content, line, words):
    with pytest.raises(InvalidScenarios, match=words) as raised:
        read(tmp_path, content)
    assert raised.value.problems[0].location.line == line
