"""NumPy's .npy and .npz files, with sizes checked first and nothing ever unpickled."""

import math
import zipfile
from collections.abc import Callable
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.files import decoding
from certsep.runtime.packing import open_zip


class StoredArray(NamedTuple):
    """One of a file's arrays, which is read only when it is asked for."""

    where: str
    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]


Arrays = dict[str, StoredArray]
_SPARSE_PARTS = {
    "format",
    "shape",
    "data",
    "indices",
    "indptr",
    "offsets",
    "row",
    "col",
    "_is_array",
}


def arrays_in_npz(file: IO[bytes], where: str) -> Arrays:
    """List the arrays of an .npz file, which can be read while it stays open."""
    archive = open_zip(file, where)
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    arrays = {member.filename[:-4]: _stored(archive, member, where) for member in members}
    if len(arrays) < len(members):
        raise InputError(f"{where} holds two arrays of the same name")
    return arrays


def matrices_in_npz(file: IO[bytes], where: str) -> Arrays:
    """List the arrays of an .npz file, taking the parts that `save_npz` writes for one matrix."""
    arrays = arrays_in_npz(file, where)
    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays
    import scipy.sparse

    for name in _SPARSE_PARTS & arrays.keys():
        arrays.pop(name).read()  # which checks its size
    with decoding(where, "a sparse matrix"):
        file.seek(0)
        matrix = sound_entries(scipy.sparse.load_npz(file))
    return {"matrix": StoredArray(where, matrix.shape, matrix.tocoo)} | arrays


def sound_entries(matrix: Any) -> Any:
    """Return a sparse matrix in coordinates. SciPy's conversions trust its indices, so check."""
    if hasattr(matrix, "indptr"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("its indices are damaged")
    entries = matrix.tocoo()
    entries.sum_duplicates()
    return entries


def _stored(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str) -> StoredArray:
    where = f"{path}, array {member.filename[:-4]}"

    def read() -> NDArray[Any]:
        if member.compress_type != zipfile.ZIP_STORED:
            limits.require_expansion(member.file_size, where)
        with archive.open(member) as file:
            return array_in_npy(file, member.file_size, where)

    with decoding(where, "a NumPy array"), archive.open(member) as file:
        return StoredArray(where, _header(file)[0], read)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    major, _ = npy.read_magic(file)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    return shape, dtype


def array_in_npy(file: IO[bytes], size: int, where: str) -> NDArray[Any]:
    """Read an .npy file of this many bytes."""
    with decoding(where, "a NumPy array"):
        file.seek(0)
        shape, dtype = _header(file)
        if dtype.hasobject:
            remedy = "save it as numbers or strings"
            raise InputError(f"{where} holds pickled objects, which are never loaded; {remedy}")
        limits.require_cells((*shape, dtype.itemsize // 8) if dtype.itemsize > 16 else shape, where)
        if math.prod(shape) * dtype.itemsize > size - file.tell():
            raise InputError(f"{where} is cut short: it has too few bytes for its shape {shape}")
        file.seek(0)
        return np.asarray(npy.read_array(file, allow_pickle=False))
