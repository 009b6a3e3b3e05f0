from webui.cli.terminal import table


def test_a_table_lines_up_chinese_and_leaves_figures_as_they_are():
    rows = [["Variant", "Cost"], ["通义千问", "0.10"], ["a", "1e3"]]
    assert table(rows).splitlines() == ["Variant   Cost", "通义千问  0.10", "a         1e3"]
