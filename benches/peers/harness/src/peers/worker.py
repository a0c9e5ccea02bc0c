"""Reads A and b as raw doubles. Then answers each count of calls with their seconds and their x."""

import sys
import time

import numpy as np

routine, rows, cols = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
data = np.frombuffer(sys.stdin.buffer.read(8 * rows * (cols + 1))).copy()
a, b = data[:-rows].reshape((rows, cols), order="F"), data[-rows:]

if routine == "Lstsq":
    solve = lambda: np.linalg.lstsq(a, b)[0]
elif routine == "Polyfit":
    t = a[:, 1]
    solve = lambda: np.polyfit(t, b, cols - 1)[::-1]
else:
    from scipy.optimize import nnls

    a = np.ascontiguousarray(a)  # nnls would convert any other layout on each call
    solve = lambda: nnls(a, b)[0]

for calls in sys.stdin.buffer:
    start = time.perf_counter()
    for _ in range(int(calls)):
        x = solve()
    print(time.perf_counter() - start, *x.tolist(), flush=True)
