"""The CPU runner: int8 weights, integer products, and kernels compiled for this processor.

Every matrix is cut into blocks of 64 inputs by 64 outputs, with one scale for each output of a
block. Activations lie as [block, row, 64], so that all reads are sequential, and are quantised
with one scale for each block of a row.

Before either side is rounded, its 64 inputs are mixed by a Hadamard matrix. That leaves their
product as it is, and spreads out the few large values that would make the others coarse.

The fine rounding gives a block's largest value the largest integer. The coarse one is for x86
without VNNI, which multiplies bytes quickly only into sums of 16 bits. One such sum takes two of
the four bytes of each lane, over one half of a block. Both sides keep the length of those 16 inputs
within `LONGEST`, and rounding adds at most 2, so by Cauchy-Schwarz no sum passes 181 * 181 < 2^15.
"""

BLOCK = 64
LONGEST = 179
SHORT_SUM = (16, 8, 4, 1)  # the strides between the inputs of one sum of 16 bits
