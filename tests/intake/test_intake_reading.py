"""Files, folders and zips, and their limits."""

import io
import os
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core import limits
from grader.core.errors import Unreadable, UsageError
from grader.intake.read import read_submission

F = b"def f(x):\n    return x + 1\n"
CLUTTER = dict.fromkeys(
    [
        *("__MACOSX/hw/ex03.py", "hw/._ex03.py", "hw/.ipynb_checkpoints/ex03.py", ".git/HEAD"),
        *("hw/env/pyvenv.cfg", "hw/env/lib/a.py", "hw/pyvenv.cfg", "hw/bin/activate_this.py"),
    ],
    b"",
)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"ex03.py": F})


def patched(data, offset, value):
    """Overwrite a field of the first entry in a zip's directory."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


@pytest.fixture(scope="module")
def read_zip(tmp_path_factory):
    path = tmp_path_factory.mktemp("zips") / "a.zip"

    def read(data):
        path.write_bytes(data)
        return read_submission(path)

    return read


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def test_a_folder_and_its_zip_give_the_same_without_clutter(tmp_path):
    wanted = {"hw/ex03.py": F, "hw/数据.csv": b"1"}
    write(tmp_path, {"a.zip": zipped(wanted | CLUTTER)})
    write(tmp_path / "a", wanted | CLUTTER)
    assert read_submission(tmp_path / "a") == read_submission(tmp_path / "a.zip")
    assert read_submission(tmp_path / "a").files == wanted


def test_a_named_file_brings_only_what_it_imports(tmp_path):
    wanted = {
        "ex03.py": b"import sys\nsys.path.append('lib')\nimport a\ndef f(x): return a.p.q.K",
        "lib/a.py": b"import p.q",
        "p/__init__.py": b"",
        "p/q.py": b"from .r import K\nfrom ... import outside\nimport linked",
        "p/r.py": b"K = 2",
    }
    write(tmp_path, {"outside.py": b""})
    write(tmp_path / "hw", wanted | {"other.py": F, "p/unused.py": b"", "notes.txt": b""})
    (tmp_path / "hw/linked.py").symlink_to(tmp_path / "outside.py")
    submission = read_submission(tmp_path / "hw/ex03.py")
    assert (submission.files, submission.answer) == (wanted, "ex03.py")
    assert submission.notes == ("linked.py is a link or a special file. It was left out.",)


def test_nested_zips_are_opened(read_zip):
    assert read_zip(nested(limits.ZIP_DEPTH)).files == {"in.zip/in.zip/ex03.py": F}


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"no", "data.zip is a damaged zip"),
        (zipped(dict.fromkeys(map(str, range(5001)), b"")), "data.zip has more than the limit"),
    ],
    ids=["damaged", "too full"],
)
def test_a_bad_zip_beside_the_answer_is_left_out(read_zip, data, said):
    submission = read_zip(zipped({"ex03.py": F, "data.zip": data}))
    assert list(submission.files) == ["ex03.py"]
    assert said in submission.notes[0]


LINK = zipfile.ZipInfo("ex03.py")
LINK.external_attr = stat.S_IFLNK << 16
BAD_ZIPS = {
    r"\.\. is a path that leads outside": zipped({"../a.py": F}),
    "C: is a path that leads outside": zipped({"C:\\a.py": F}),
    "is a link": zipped({LINK: b"other.py"}),
    "encrypted": patched(zipped({"a.py": F}), 8, b"\x01"),
    "damaged": zipped({"a.py": F})[:-9],
    "a.py cannot be read: the zip that holds it is damaged": patched(
        zipped({"a.py": F * 999}), 24, b"\x09\0\0\0"
    ),
    "limit of 100 MB": patched(zipped({"a.py": F}), 24, b"\0\0\0\x70"),
    "compression method": zipped({"a.py": F}, zipfile.ZIP_BZIP2),
    "limit of 3 nested": nested(limits.ZIP_DEPTH + 1),
    "nests folders": zipped({"a/" * 40 + "a.py": F}),
    "limit of 5,000 files": zipped(dict.fromkeys(map(str, range(5001)), b""), zipfile.ZIP_STORED),
}


@pytest.mark.parametrize("said", BAD_ZIPS)
def test_bad_zips_are_refused(read_zip, said):
    with pytest.raises(Unreadable, match=said):
        read_zip(BAD_ZIPS[said])


def test_code_comes_first_within_the_total_size(read_zip, monkeypatch):
    monkeypatch.setattr(limits, "TOTAL_BYTES", 100)
    submission = read_zip(zipped({"a.csv": b"1" * 60, "b.csv": b"1" * 20, "z.py": F}))
    assert list(submission.files) == ["b.csv", "z.py"]
    assert "a.csv does not fit" in submission.notes[0]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_refused_or_read_safely(read_zip, damage):
    data = bytearray(zipped({zipfile.ZipInfo("a./ex03.py"): F * 9}))
    for position, value in damage:
        data[position % len(data)] = value
    try:
        files = read_zip(data).files
    except Unreadable as error:
        assert error.message.parameters["path"]
    else:
        assert all(".." not in path.split("/") and path[0] != "/" for path in files)


def test_oversized_data_is_left_out_but_oversized_code_is_refused(tmp_path):
    write(tmp_path, {"ex03.py": F})
    sparse(tmp_path / "model.pt", limits.FILE_BYTES + 1)
    submission = read_submission(tmp_path)
    assert list(submission.files) == ["ex03.py"]
    assert "model.pt is larger than" in submission.notes[0]
    sparse(tmp_path / "ex03.py", limits.FILE_BYTES + 1)
    for path in (tmp_path, tmp_path / "ex03.py"):
        with pytest.raises(Unreadable, match="limit of 100 MB"):
            read_submission(path)


def test_links_and_pipes_are_left_out(tmp_path):
    (tmp_path / "link.py").symlink_to("ex03.py")
    os.mkfifo(tmp_path / "pipe.py")
    with pytest.raises(Unreadable, match=r"link\.py is a link"):
        read_submission(tmp_path)
    with pytest.raises(Unreadable, match="special file"):
        read_submission(tmp_path / "pipe.py")
    write(tmp_path, {"ex03.py": F})
    submission = read_submission(tmp_path)
    assert list(submission.files) == ["ex03.py"]
    assert [note.parameters["path"] for note in submission.notes] == ["link.py", "pipe.py"]


def test_a_link_that_the_user_names_is_followed(tmp_path):
    write(tmp_path, {"real/work.py": F})
    (tmp_path / "ex03.py").symlink_to("real/work.py")
    (tmp_path / "folder").symlink_to("real")
    assert read_submission(tmp_path / "ex03.py").files == {"ex03.py": F}
    assert read_submission(tmp_path / "folder").files == {"work.py": F}


def test_a_missing_path_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="does not exist") as caught:
        read_submission(tmp_path / "none.py")
    assert not isinstance(caught.value, Unreadable)
