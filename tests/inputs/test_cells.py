import pytest
from hypothesis import given
from hypothesis import strategies as st

from countflow.inputs import cells
from countflow.inputs.cells import read_integer_rows

digits = st.text("0123456789", min_size=1, max_size=7)
labels = st.text("g1é .-", max_size=12)


@given(st.lists(st.tuples(labels, digits, labels, digits), min_size=1, max_size=6), st.integers(1, 60))
def test_digits_are_read_as_python_reads_them(rows, piece):
    block = "".join("\t".join(row) + "\n" for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "BYTES_PER_PIECE", piece)
        text, numbers = read_integer_rows(block, "\t", 4, [2, 0], [3, 1])
    assert numbers.tolist() == [[int(row[3]), int(row[1])] for row in rows]
    assert text.to_pylist() == [{"2": row[2], "0": row[0]} for row in rows]


@pytest.mark.parametrize(
    "cell", ["", "-1", "1.5", "1e3", " 1", "1 ", "x1", '"1"', "123456789", "1,2", "1\n2"]
)
@pytest.mark.parametrize("row", ["{},g,2", "1,g,{}"])
def test_any_other_cell_is_left_to_the_csv_reader(row, cell):
    with pytest.raises(ValueError, match=r"a (cell|row)"):
        read_integer_rows(row.format(cell) + "\n1,g,2\n", ",", 3, [1], [0, 2])
