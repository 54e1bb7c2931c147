"""The sizes past which input is refused. All lie well above real use."""

CLASSES = 50_000  # more distinct labels are ids, numbers or free text
LABEL_CHARACTERS = 1_000  # a longer label is free text
CELL_BYTES = 16 * 2**20  # a larger cell is a file that has been misread
GRID_CELLS = 2**28  # of a sheet or of JSON records, whose empty cells take memory but no disk
COUNTED_VOTES = 10**8  # a count becomes that many rows, so a small file could fill the memory
NESTING = 100  # Python's JSON parser recurses, and exports are a few levels deep
UNPACKED_BYTES = 8 * 2**30  # a small compressed file must not be able to fill the memory
UNPACKED_RATIO = 500  # times the packed size, beyond UNPACKED_FREELY
UNPACKED_FREELY = 256 * 2**20  # allowed at any ratio, since votes repeat and so pack well


def most_unpacked(packed: int) -> int:
    """The bytes that a compressed file of this size may unpack to."""
    return min(UNPACKED_BYTES, max(UNPACKED_FREELY, UNPACKED_RATIO * packed))
