"""The CPU runner: int8 weights, integer products, and kernels compiled for this processor.

Every matrix is cut into blocks of 64 inputs by 64 outputs, with one scale for each output of a
block. Activations lie as [block, row, 64], so that all reads are sequential, and are quantised
with one scale for each block of a row.

Before either side is rounded, its 64 inputs are mixed by a Hadamard matrix. That leaves their
product as it is, and spreads out the few large values that would make the others coarse.
"""

BLOCK = 64
