"""Sheets that are not Unicode. All names are invented."""

import pytest

from grader.classroom.sheets.table import read_table

NAMES = {
    "cp1252": ["José Núñez", "Søren Kjær", "Zoë Lefèvre"],
    "cp1250": ["Łukasz Wójcik", "Jiří Dvořák"],
    "cp1251": ["Иван Петров", "Ольга Смирнова"],
    "cp949": ["김민준", "이서연"],
    "cp932": ["山田太郎", "佐藤花子"],
    "gb18030": ["李伟", "王芳", "张敏"],
    "big5": ["陳怡君", "林志豪"],
}


def read(folder, names, written, given=None):
    rows = [f"{2026000 + n};{name};s{n}@example.edu" for n, name in enumerate(names)]
    (folder / "r.csv").write_bytes("\r\n".join(["id;name;email", *rows]).encode(written))
    table = read_table(folder / "r.csv", lambda row: "name" in row, "a name", given)
    return [row[1] for row in table.rows], table.notice


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize("encoding", NAMES)
def test_names_are_read_and_the_guess_is_told(tmp_path, encoding, others):
    names = ["Kit Doyle"] * others + NAMES[encoding]
    found, notice = read(tmp_path, names, encoding)
    assert found == names
    assert f"was read as {encoding}" in notice


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("names", [["Kit Doyle"], ["李伟", "Иван"], ["José\0"]])
def test_unicode_needs_no_notice_and_wins_over_the_option(tmp_path, encoding, names):
    assert read(tmp_path, names, encoding, given="cp932") == (names, None)


@pytest.mark.parametrize("names", [["刘芳"], ["韩鹏"], ["林玲勇", "汤慧"], ["汤刚", "田琳凯"]])
def test_a_few_chinese_names_are_not_taken_for_others(tmp_path, names):
    assert read(tmp_path, names, "gbk")[0] == names


def test_the_option_overrides_the_guess(tmp_path):
    assert read(tmp_path, ["Ayşe Yılmaz"], "cp1254", given="cp1254") == (["Ayşe Yılmaz"], None)
