import gzip

import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.formats import contents
from qanet_tf.formats.contents import read_json


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_json_loads_gzipped_or_not_and_with_a_byte_order_mark(tmp_path, pack, mark):
    (tmp_path / "p").write_bytes(pack(f'{mark}{{"q1":\r\n"café"}}\r\n'.encode()))
    assert read_json(tmp_path / "p") == {"q1": "café"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b'{"a":\n"b', "line 2, column 1: .*cut short"),
        (b'{"a": 1,\n', "cut short"),
        (b"{'a': 1}", "line 1, column 2: not valid JSON.*double quotes"),
        (b"// our data\n{}", "near '// our data"),
        (b"{}\n{}", "line 2: a second JSON value"),
        ('{\n"a": "é"}'.encode("cp1252"), "line 2: this is not UTF-8"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b"[1, 2, 3]")[:-9], "damaged or cut short"),
        (b"[" * 200_000, "nested too deeply"),
        (b"1" * 5000, "too many digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_json_names_its_cause(tmp_path, data, message):
    (tmp_path / "p.json").write_bytes(data)
    with pytest.raises(UserError, match=rf"p\.json.*{message}"):
        read_json(tmp_path / "p.json")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(UserError, match="absent: No such file"):
        read_json(tmp_path / "absent")
    with pytest.raises(UserError, match=tmp_path.name):
        read_json(tmp_path)


def test_the_stated_depth_loads(tmp_path):
    (tmp_path / "p").write_text("[" * 500 + "]" * 500)
    assert read_json(tmp_path / "p")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_before_and_after_gunzip(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(contents, "MAX_BYTES", 1000)
    (tmp_path / "p").write_bytes(pack(b"[]".ljust(1000)))
    assert read_json(tmp_path / "p") == []
    (tmp_path / "p").write_bytes(pack(b"[]".ljust(1001)))
    with pytest.raises(UserError, match="over the limit"):
        read_json(tmp_path / "p")
