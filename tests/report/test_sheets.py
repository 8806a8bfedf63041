import csv
import io

from bodysmith.report.sheets import Cell, Sheet, escape_latex, number, print_sheet, sheet_to_csv, sheet_to_latex

SHEET = Sheet(
    ["arm", "n", "rate", "gap"],
    [
        ["=cmd()", number(12_345_678, ","), number(0.86321, ".1%", (0.85, 0.87)), number(-3.5, "+.1f")],
        ["[a_b]", number(None, ","), Cell("5.0%", 0.05, failed=True), Cell("+2.0", 2.0, bold=True)],
    ],
    "50% & more",
)


def test_csv_keeps_numbers_as_numbers_and_text_as_text():
    assert list(csv.reader(io.StringIO(sheet_to_csv(SHEET)))) == [
        ["arm", "n", "rate", "rate low", "rate high", "gap"],
        ["'=cmd()", "12345678", "0.86321", "0.85", "0.87", "-3.5"],
        ["[a_b]", "", "0.05", "", "", "2"],
    ]


def test_latex_has_a_line_for_each_row():
    lines = sheet_to_latex(SHEET).splitlines()
    assert r"\begin{tabular}{lrrr}" in lines and r"\caption{50\% \& more}" in lines
    assert r"=cmd() & 12,345,678 & 86.3\% $\pm$1.0 & -3.5 \\" in lines
    assert r"{[}a\_b{]} &  & 5.0\%$^\dagger$ & \textbf{+2.0} \\" in lines


def test_text_cannot_become_a_latex_command():
    assert escape_latex("\\input{x}\n\n#1 $a^b$ ~--\0") == (
        r"\textbackslash{}input\{x\} \#1 \$a\textasciicircum{}b\$ \textasciitilde{}-{}-"
    )


def test_the_terminal_shows_brackets_intervals_and_failures(capsys):
    print_sheet(SHEET)
    shown = capsys.readouterr().out
    assert "[a_b]" in shown and "±1.0" in shown and "! 5.0%" in shown
