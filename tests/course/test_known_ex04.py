import torch
from support import reference


def test_fifty_rows_split_into_forty_and_ten():
    x = torch.arange(50.0)
    assert [len(part) for part in reference("ex04").ordered_split(x, x)] == [40, 40, 10, 10]


def test_nine_rows_under_seed_zero():
    data = torch.arange(9.0).reshape(9, 1).repeat(1, 2)
    parts = [y.flatten().tolist() for _, y in reference("ex04").random_split(data, 0)]
    assert parts == [[8, 0, 2, 3, 7], [1, 4], [5, 6]]
