from gw.compiler.support.text_tables import text_table


def test_cells_stay_text_and_wide_characters_line_up():
    table = text_table(("name", "n"), [("[b]:x:", 1), ("数独", 200)], right={1})
    assert table.splitlines() == ["name      n", "[b]:x:    1", "数独    200"]
