import json
from urllib.parse import quote

import pytest
from marks import document, imported, names

from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import import_puzzle
from gw.worlds.exchange.fpuzzles import links

LINE = "1..4.....14.4..1"


def test_each_form_of_link(tmp_path):
    fields = document(4, title="~~~???>>> é", antiking=True)
    payload = links.pack(json.dumps(fields, ensure_ascii=False))
    assert "+" in payload
    (tmp_path / "link.txt").write_text(f"\ufeff{links.FPUZZLES}{payload[:40]}\r\n{payload[40:]}\n")
    for link in (
        links.FPUZZLES + payload,
        f"f-puzzles.com/?load={payload.replace('+', ' ').rstrip('=')}&theme=dark",
        f"https://sudokupad.app/fpuz{quote(payload, safe='')}?setting-nogrid=1",
        f"https://app.crackingthecryptic.com/sudoku/?puzzleid=fpuzzles{payload}",
        f"fpuzzles{payload}",
        payload,
        tmp_path / "link.txt",
    ):
        assert import_puzzle(link).text == imported(fields).text


def test_an_emoji_survives_a_link():
    text = json.dumps(document(4, title="TITLE")).replace("TITLE", "\ud83d\ude00")
    assert import_puzzle(links.FPUZZLES + links.pack(text)).text.startswith("# Title: \U0001f600\n")


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("https://sudokupad.app/sclN4Igxg", "scl format"),
        ("https://sudokupad.app/a1b2c3", "needs its server"),
        ("https://www.f-puzzles.com/?id=abc", "needs its server"),
        (links.FPUZZLES + links.pack(json.dumps(document()))[:-9], "damaged"),
        (links.FPUZZLES + "A" * 40_000, "limit of 32,768"),
        (f"{LINE}\n{LINE}", "2 puzzles"),
        ("missing.json", "no file missing.json"),
    ],
)
def test_refused_sources(link, message):
    with pytest.raises(InputError, match=message):
        import_puzzle(link)


def test_a_link_cannot_unpack_without_end(monkeypatch):
    monkeypatch.setattr("gw.worlds.exchange.fpuzzles.document.LONGEST_TEXT", 10_000)
    with pytest.raises(InputError, match="limit of 10,000"):
        import_puzzle(links.FPUZZLES + links.pack(" " * 20_000))


@pytest.mark.parametrize("form", ["<https://f-puzzles.com/?load={}>", '"fpuz{}"\n', "?load={}"])
def test_a_link_as_mail_and_chat_wrap_it(form):
    link = form.format(links.pack(json.dumps(document(4, antiking=True))))
    assert "AntiKing" in names(import_puzzle(link).world)
