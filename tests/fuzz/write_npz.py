"""Writes the archives in tests/fuzz/corpus/npz. It needs NumPy."""

import zipfile
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "corpus" / "npz"
MATRIX = np.array([[1, -2, 3], [4, 5, -6]], dtype=np.int8)
VECTOR = np.array([7.0, 8.0])


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    # Given a path, NumPy would add ".npz" to it.
    with (FOLDER / "good-stored").open("wb") as file:
        np.savez(file, MATRIX)
    with (FOLDER / "good-compressed").open("wb") as file:
        np.savez_compressed(file, MATRIX.astype(np.float16))
    with (FOLDER / "good-named").open("wb") as file:
        np.savez_compressed(file, a=VECTOR, W=np.asfortranarray(MATRIX))
    with (FOLDER / "bad-unnamed").open("wb") as file:
        np.savez(file, MATRIX, VECTOR)
    with zipfile.ZipFile(FOLDER / "bad-spreadsheet", "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "<workbook/>")


if __name__ == "__main__":
    main()
