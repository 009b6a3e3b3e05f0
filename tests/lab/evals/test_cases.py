import pytest

from webui.base.errors import SettingsError
from webui.cli.text_files import decoded_for_command
from webui.lab.evals.case import SOUND_ANSWER
from webui.lab.evals.sheets import read_lines, read_sheet, refuse_workbook

CSV = 'message|answer_contains\n"末班渡轮几点开, 从哪里出发?"|21:40\n"Say ""hi""\ntwice"|\n'
ROWS = [("末班渡轮几点开, 从哪里出发?", ["21:40"]), ('Say "hi"\ntwice', [])]


def read_file(name, data, encoding=None):
    refuse_workbook(name, data)
    return read_sheet(name, decoded_for_command(name, data, encoding))


def rows(sheet):
    turns = (case.test.turns[0] for case in sheet.cases)
    return [(turn.user, turn.expect.answer_contains) for turn in turns]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("sign", ",;\t")
def test_a_csv_as_excel_saves_it(sign, encoding):
    text = "My cases|\n|\n" + CSV.replace("message|answer_c", " Message |Answer C") + "|\n\n"
    data = text.replace("|", sign).replace("\n", "\r\n").encode(encoding)
    assert rows(read_file("cases.csv", data)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("cp1252", "What’s the time?"), ("big5", "最後一班渡輪幾點開？"), ("cp932", "何時ですか？")],
)
def test_a_code_page_is_read_and_shown(encoding, message, capsys):
    data = f"message,answer_contains\r\n{message},noon\r\n".encode(encoding)
    assert rows(read_file("cases.csv", data)) == [(message, ["noon"])]
    assert message in capsys.readouterr().err


def test_a_doubtful_encoding_must_be_named():
    data = "message\nWhat’s the café’s name?\n".encode("mac-roman")
    with pytest.raises(SettingsError, match=r"encoding is unclear.*--encoding"):
        read_file("cases.csv", data)
    assert rows(read_file("cases.csv", data, "mac-roman")) == [("What’s the café’s name?", [])]
    with pytest.raises(SettingsError, match="not text in utf-8"):
        read_file("cases.csv", data, "utf-8")


def test_a_long_cell_is_read():
    message = "tea " * 50_000 + "?"
    assert rows(read_file("cases.csv", f'message\n"{message}"\n'.encode())) == [(message, [])]


def test_one_column_is_not_split():
    sheet = read_file("cases.csv", b'message\nTea, or jam?\n"Oil; or salt?"\n')
    assert rows(sheet) == [("Tea, or jam?", []), ("Oil; or salt?", [])]
    assert sheet.cases[0].test.turns[0].expect == SOUND_ANSWER


def test_more_checks_and_unused_columns():
    data = b'message,never_calls,max_tokens,no_tool_failure,Owner\nHi,"pay, refund",9.000,TRUE,Li\n'
    sheet = read_file("cases.csv", data)
    expect = sheet.cases[0].test.turns[0].expect
    assert (expect.never_calls, expect.max_tokens) == (["pay", "refund"], 9000)
    assert (expect.no_tool_failure, sheet.ignored) == (True, ["Owner"])


def test_pasted_lines_or_cells():
    assert rows(read_lines("", "Tea, or jam?\n\n  Oil?\n")) == [("Tea, or jam?", []), ("Oil?", [])]
    assert rows(read_lines("", CSV.replace("|", "\t"))) == ROWS
    assert rows(read_lines("", f"```csv\n{CSV.replace('|', ',')}```\n")) == ROWS


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "it is empty"),
        (
            b"question,answer\nHi,Ho\n",
            "no column named `message`: it begins with 'question,answer'",
        ),
        (b"message\n\n", "holds no case"),
        (b"PK\x03\x04\x00", "is a workbook"),
        (bytes(range(256)), "is not text"),
        (b"message\nHi\nH\0o\n", "line 3 holds a NUL"),
        (b"message\n" + b"Hello\n" * 99 + b"\0", "line 101 holds a NUL"),
        ("message\nH\0o".encode("utf-16"), "line 2 holds a NUL"),
        (b"message,answer_contain\nHi,Ho\n", "Did you mean `answer_contains`"),
        (b"message,message\nHi,Ho\n", "two columns named"),
        (b"message,answer_contains\nTea, or jam?,41\n", "line 2 has more cells"),
        (b'message,answer_contains\nHi,1\n"Ho,2\nHa,3\n', "line 3: unexpected end"),
        (b"message,answer_contains\n\n,41\n", "line 3 has no message"),
        (b"message,max_tokens\nHi,many\n", "line 2: max_tokens"),
        (b"message,answer_matches\nHi,(\n", "line 2: answer_matches"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, said):
    with pytest.raises(SettingsError) as raised:
        read_file("cases.csv", data)
    assert said in str(raised.value)
