"""The .npz of CLA's authors, whose truth never joins the votes."""

import numpy as np

from blindens._util.wording import listed
from blindens.data.votes import code_type
from blindens.io.table import Table, Wide


def read(arrays: dict[str, np.ndarray], table: Table) -> Wide:
    """`user_labels` holds a one-hot block of `category_num` columns per annotator."""
    try:
        annotators, classes = (int(arrays[key].item()) for key in ("source_num", "category_num"))
        hot = arrays["user_labels"]
        blocks = hot.reshape(len(hot), annotators, classes) != 0
        if min(annotators, classes) < 1 or not np.isin(hot, (0, 1)).all():
            raise ValueError
    except (KeyError, TypeError, ValueError, OverflowError):
        raise table.error(
            "CLA's layout needs source_num, category_num, and user_labels of zeros and ones with "
            f"source_num x category_num columns. The arrays are {listed(arrays)}."
        ) from None
    choices = blocks.sum(2, dtype=np.int32)
    if len(several := np.argwhere(choices > 1)):
        raise table.error(
            f"the vote of annotator {several[0, 1]} holds several choices. Keep one.", several[0, 0]
        )
    codes = np.where(choices > 0, blocks.argmax(2), -1).astype(code_type(classes))
    return Wide(table, codes, names={k: k for k in range(classes)})
