"""A record's komi and rules as people write them, and the other formats that servers save."""

import pytest

from zero import ZeroError, records


def read(root, encoding="utf-8"):
    return records.parse_record(f"({root};B[pd];W[dp])".encode(encoding))


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("TE[a]KO[6.5]", 6.5),
        ("TE[a]KO[黒6目半]", 6.5),
        (";KM[6.5目]", 6.5),
        (";KM[５目半]", 5.5),
        (";KM[コミ5目]", 5),
        (";KM[半目]", 0.5),
        (";KM[逆コミ3目]", -3),
        (";KM[黑贴3又3/4子]", 7.5),
        (";KM[3¾子]", 7.5),
        (";KM[六目半]", 6.5),
        ("TE[a]KO[黒五目半コミ出し]", 5.5),
        (";KM[黑贴白三又四分之三子]", 7.5),
        (";KM[白贴2目]", -2),
        (";KM[6집반]", 6.5),
        (";KM[6 1/2]", 6.5),
        (";KM[7.5 points]", 7.5),
        (";KM[なし]DT[2020]", 0),
        (";KM[0]DT[2020]", 0),
    ],
)
def test_a_stated_komi(root, komi):
    record = read(root)
    assert (record.komi, record.warnings, "komi" in record.terms.assumed) == (komi, [], False)


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("", 0),
        ("DT[1846-09-11]", 0),
        ("DT[1995-01-01]", 5.5),
        ("DT[2020-01-01]", 6.5),
        ("DT[2020-01-01]RU[Chinese]", 7.5),
        ("DT[1995]RE[B+3]", 0),
        ("RE[W+2.5]", 6.5),
        ("DT[2020]HA[2]AB[dd][pp]", 0),
        ("HA[2]AB[dd][pp]RE[W+2.5]", 0.5),
        ("DT[2020]RU[NZ]", 7),
        ("AP[foxwq]KM[0]HA[0]DT[2020-07-25]", 6.5),
    ],
)
def test_a_missing_komi_is_what_such_a_game_had(root, komi):
    assert read(f";{root}").terms.described("komi") == f"{komi:g} (assumed)"


@pytest.mark.parametrize(
    ("root", "rules"),
    [
        ("RU[japanese]KM[7.5]", "Japanese"),
        ("RU[cn]", "Chinese"),
        ("RU[Ing Goe]", "GOE"),
        ("RU[日本ルール]", "Japanese"),
        ("KM[6.5]", "Japanese (assumed)"),
        ("KM[375]", "Chinese (assumed)"),
        ("RU[Uchikomi]KM[0]", "Japanese (assumed)"),
    ],
)
def test_the_rules(root, rules):
    assert read(f";{root}").terms.described("rules") == rules


@pytest.mark.parametrize(
    ("name", "encoding"), [("柯洁", "gbk"), ("井山裕太", "cp932"), ("이세돌", "cp949")]
)
def test_a_name_is_decoded_however_much_ascii_lies_around_it(name, encoding):
    around = "PW[AlphaGo Master]EV[Future of Go Summit]" + "C[a comment]" * 50
    assert read(f";PB[{name}]{around}", encoding).black == name


def test_a_name_is_decoded_under_a_false_claim_of_utf8():
    assert read(";CA[UTF-8]PB[柯洁]", "gbk").black == "柯洁"


@pytest.mark.parametrize("encoding", ["gbk", "cp932", "big5"])
def test_a_komi_is_read_where_its_unit_is_the_only_text_to_decode(encoding):
    assert read(";KM[6.5目]", encoding).komi == 6.5


def test_a_numeral_that_is_not_understood_is_not_skipped():
    assert "is not a komi" in read(";KM[十目半]").warnings[0]


GIB = r"""\HS
\[GAMEBLACKNAME=이세돌 (9D)\]
\[GAMEWHITENAME=Second (8D)\]
\[GAMEINFOMAIN=GBKIND:3,GTYPE:0,GRLT:0,ZIPSU:25,GONGJE:65,\]
\HE
\GS
INI 0 1 0 &4
STO 0 2 1 15 3
STO 0 3 2 3 15
\GE
"""
NGF = "Rated game\n19\nSecond 8D\n이세돌 9D\nexample\n0\n0\n6\n20240309\n5\nBlack wins\n2\n"
NGF += "PMABBQEEQ\nPMACWEQQE\n"


@pytest.mark.parametrize("text", [GIB, NGF], ids=["gib", "ngf"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_tygems_and_wbaduks_records_open(text, line_end):
    record = records.parse_record(text.replace("\n", line_end).encode("cp949"))
    assert (record.black, record.komi, record.result[:2]) == ("이세돌", 6.5, "B+")
    assert (record.line.board[3, 15], record.line.board[15, 3], record.line.moves) == (1, -1, 2)


@pytest.mark.parametrize("title", ["", "(rated)"])
def test_a_wbaduk_record_may_have_any_title(title):
    assert records.parse_record(NGF.replace("Rated game", title).encode()).komi == 6.5


@pytest.mark.parametrize("komi", ["inf", "?"])
def test_a_wbaduk_record_with_no_number_for_its_komi_is_refused(komi):
    with pytest.raises(ZeroError, match="its komi is not a number"):
        records.parse_record(NGF.replace("\n6\n", f"\n{komi}\n").encode())


def test_a_tygem_game_with_no_komi_has_none():
    dated = GIB.replace("GRLT:0", "GRLT:3").replace(":65", ":0")
    record = records.parse_record(dated.replace("\\HE", "\\[GAMETAG=C2020:01:01\\]\n\\HE").encode())
    assert record.terms.described("komi") == "0"


def test_a_damaged_one_and_a_picture_are_named():
    with pytest.raises(ZeroError, match="GIB or NGF record is damaged"):
        records.parse_record(GIB.replace("15 3", "x").encode())
    with pytest.raises(ZeroError, match="this is not an SGF game record"):
        records.parse_record(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR(;AB[\x93\xfe\x01 \x07")
