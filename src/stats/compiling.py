"""How our inner loops are compiled: once for each machine, and free of Python's lock."""

from numba import njit

# Sums may be reordered, which lets them use vector instructions. Missing values still behave.
compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")
