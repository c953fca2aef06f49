"""The thresholds of the search, and why each has its value.

None can change an answer: they decide only which proposal is tried first, and for how long.
"""

from fractions import Fraction

# When to stop.

TIGHT = 1 + Fraction(1, 10**9)
"""The ratio of squared bounds that satisfies ``margin="bounds"``. Their roots are closer."""
FLOAT_BOUNDS_CELLS = 500
"""Cells of the support, from which bounds are first sought in floats. Fewer may be exact."""
EXACT_BUDGET = 4 * 10**12
"""``margin="auto"`` is exact if support³ · (bits + 16)² is below this: about half a minute."""
ENCLOSURE_BUDGET = 10**13
"""The precision of enclosures doubles past 128 bits while size³ · precision² is below this."""

# Which step, and which engine.

NNLS_CELLS = 10**5
"""Up to here one least-squares solve on all rows gives a verdict sooner than any working set."""
NEWTON_ROWS, NEWTON_COLUMNS = 1000, 128
"""From here Newton's steps, which move hundreds of rows at once, beat a working set."""
EASY_ERRORS = 1 / 3
"""If the line between the means errs on fewer rows a column, the support is small for Newton."""
DAQP_COLUMNS = 1000
"""Beyond, one call of DAQP, which cannot be interrupted, could take over a second."""
HIGHS_MOST_ROWS = 1000
"""The largest support on which HiGHS finishes. Its sparse factorisation is cubic on dense rows."""
WOLFE_COLUMNS = 64
"""From here dense linear algebra beats HiGHS's sparse simplex."""
FEW_ROWS = 100
"""A common point of so few rows costs less than the search that it may spare."""
NEAR_INVERSE_ROWS = 128
"""From here an exact common point costs many times the approximate inverse that proves one."""
NEGLIGIBLE_WEIGHT = 1e-11
"""A share of the greatest weight that is taken for a zero which rounding has moved."""
WIDE_COLUMNS, WIDE_COLUMNS_A_ROW = 128, 4
"""From both, writing out an exact normal costs more than solving for its weights."""
NEARBY_ROWS_A_COLUMN = 4
"""The rows nearest a plane that answered a like question, which mostly hold the new support."""
NEARBY_INVERSE_ROWS = 48
"""From here an approximate inverse is the quicker proof of an overlap that is never saved."""
SLOW_ROUNDS = 3
"""After this many small overlaps a factor is being found a level at a time, so one LP is tried."""
BALANCE_ROWS_A_COLUMN = 40
"""The size of that LP's sample, enough to hold most levels in both classes."""
LEVEL_RARITY = 100
"""A column is taken for a level's if it is a flag, or is used by at most one of so many rows."""
MOST_LEVELS_A_ROW, MOST_COVARIATES = 12, 48
"""Up to both, sparse elimination in Python beats FLINT's on the whole table."""

# Irrational features.

FIRST_PLACES = 64
"""The binary places that their first enclosures should have: a few more than floats show."""
MOST_CORNERS = 2 * 10**7
"""Cells to evaluate exactly in search of relations among them."""
MOST_CUTS, MOST_PIECES = 4, 256
"""The narrowest cuts, and the fullest affine pieces after each, in which an overlap is sought."""

# Preconditioning.

FAINT = 2.0**-30
"""A singular value that the engines' tolerances would hide, and what one focusing magnifies."""
TOO_CLOSE, WELL_APART = 2.0**-22, 2.0**-7
"""Shares of a column outside the span of the larger ones: what calls for a round, and spares it."""
FREE_COLUMN = 2.0**30
"""A column's size over the margin, from which it is free. Less misplaces rows of tiny weight."""
CLEAR = 2.0**-44
"""A score or a weight, in preconditioned columns, that is more than rounding."""
SAMPLE_ROWS_A_COLUMN = 1.4
"""Rows of each class in the first sample: random labels overlap from 1 (Cover, 1965)."""
MOST_FOCUSINGS = 20
"""Two or three are usual. Beyond some 600 bits, floats would lose the rows' weights."""

# Pivoting at a high precision.

AFRESH_STEPS = 3
"""Solves, and passes over all rows, that cost about as much as an inverse and a shortlist."""
SHORTLIST = 100
"""The worst rows of each group, among which rows enter until none is left below its level."""

# The working set.

LEAST_BATCH, MOST_BATCH = 40, 500
"""Rows added to each group a round: about one a column, so that a pass is worth its cost."""
ROWS_A_BATCH_ROW = 600
"""On a tall table a pass is dearer than a solve, so a batch is at least the rows over this."""
POOL_BATCHES, ROWS_A_POOL_ROW = 10, 40
"""The size of each group's pool, and the rows from which scoring it alone is worth a gather."""
ALL_AT_ONCE = 600
"""DAQP takes this few rows in a single round, as a second would cost more."""
FORGETFUL_ROUNDS = 30
"""Rounds in which DAQP, whose every step prices all rows, drops those far from the plane."""
HASHED_COLUMNS = 4
"""Columns that mostly tell all rows apart, and spare a pass over the others."""
MOST_ROUNDS = 200
"""Far more than any convergent run has needed; it only ends a cycle."""
SCALE_WINDOW = 30
"""The range of column sizes, in bits, that floats weigh together. More makes HiGHS give up."""
MOST_CELLS_MADE_DENSE = 2**24
"""The size up to which a sparse table that has defeated the engines is preconditioned."""
SPAN_CELLS, LEAST_CHOLESKY_PIVOT = 10_000, 0.03
"""Cells from which wide rows are worth restating, and a pivot's share that leaves enough digits."""
MOST_CELLS_FOR_QR, GRAM_NOISE = 2**22, 1e-14
"""Cells beyond which sparse rows are not written out, and an eigenvalue that looks like zero."""

# Newton's method on the squared hinge loss.

NEWTON_STAGES, NEWTON_STEPS = 14, 40
"""Tenfold hardenings, which span float64's digits, and the steps allowed to each."""
NEWTON_SETTLED = 0.3
"""The share of rows that may still move when a stage ends; the next stage moves more anyway."""
NEWTON_NEAR, NEWTON_LEVELLED = 1.3, 0.8
"""DAQP takes over at this many rows a column inside the margin, once a stage keeps this share."""
NEWTON_HARD, NEWTON_OVERLAP = 0.99, 0.01
"""The least score at which the margin is hard enough, and that at which rows seem to overlap."""
STRETCH_ROWS_A_COLUMN, STRETCH_STEPS = 5, 6
"""Rows inside the margin from which the normal is first lengthened. Later that leaves too few."""
SOFT_ENOUGH = 3e-3
"""The penalty, beside a row's squared length, above which float32 sums are accurate enough."""
MOST_FACTORED = 2500
"""Columns, beyond which conjugate gradients beat a Cholesky factorisation."""
PLANE_STEPS = 8
"""Steps for a plane that only guides a construction, and starts near its optimum."""

# An argmax layer.

FREE_CONSTANT_BITS = 14
"""An intercept's column over the greatest other. Less moves the support, and more costs digits."""
DESCENT_STEPS, DESCENT_PATIENCE, DESCENT_STALL = 1000, 10, 0.95
"""The most steps; and so many steps that leave this share of the loss, as an overlap does."""
DESCENT_RIDGE = 1e-6
"""The share of the greatest second moment below which whitening magnifies no further."""
GRAM_NEWTON_FROM = 300
"""Rows and columns, from which Newton's steps beat Wolfe's on a working set."""
GRAM_FEW_ROWS, GRAM_MOST_ROWS, GRAM_ROWS_A_COLUMN = 1500, 6000, 2
"""Rows up to which Cholesky beats iterating on the normal: always, and once that is slow."""
GRAM_CG_STEPS, GRAM_CG_GAIN = 60, 0.02
"""Those iterations only have to thin the rows out, so a rough step will do."""
GRAM_JITTER = 1e-12
"""The share of a row's squared length that lets dependent rows be factored."""

# Norms 1 and infinity.

WIDE = 2
"""Columns for each row, beyond which most end at a bound and are worth leaving out."""
TIED, TIES_FROM_ROWS, MOST_TIE_BREAKS = 1e-9, 20, 3
"""A value that HiGHS cannot tell from zero; the support at which exact pivots get dear; rounds."""
STALE_STEPS = 200
"""Simplex steps after which HiGHS's updated values may be too rough for tight bounds."""
BARRIER_STEPS, BARRIER_GAP, BARRIER_INSIDE = 50, 1e-6, 0.01
"""Steps, the relative gap at which the bounds show, and the distance that looks like off one."""

# The other engines.

DAQP_CONSTANT = 100
"""Its constant column beside a row's length. More frees the intercept, but costs digits."""
DAQP_FEASIBLE = 1e-9
"""A score's shortfall that it may leave, for HiGHS to remove."""
DAQP_ITERATIONS, HIGHS_QP_ITERATIONS = 20, 20
"""Budgets for each column; a convergent run needs two or three."""
HIGHS_LEAST_PIVOT, HIGHS_FEASIBLE = 1e-11, 1e-10
"""A start is offered only if HiGHS keeps its pivots, and would call it feasible."""
HIGHS_QP_OPTIONS = {
    "qp_regularization_value": 0.0,  # it would move the optimum
    "qp_allow_hot_start": True,
    "primal_feasibility_tolerance": HIGHS_FEASIBLE,
}
VERTEX_COLUMNS, VERTEX_ROWS_A_COLUMN = 750, 4
"""From here an interior-point method beats Wolfe's on an overlap; twice Cover's count of rows."""
VERTEX_STEPS, VERTEX_GAP, VERTEX_SPARSE = 40, 1e-9, 0.05
"""Twice the usual steps; the gap at which the vertex shows; the density up to which CSR pays."""
CONE_TOLERANCE = 1e-13
"""A score, and a squared margin, that look like zero."""
NNLS_OVERLAP = 1e-13
"""A residual that looks like zero."""
WOLFE_NOISE = 2.0**-50
"""A few roundings of a cell, below which a row counts as dependent or as on the plane."""
WOLFE_UPDATED_FROM = 64
"""Rows; for fewer, factoring afresh costs less than importing SciPy's updates."""
WOLFE_SHORTLIST, WOLFE_SHORTLIST_CELLS = 48, 100_000
"""Partial pricing: the worst rows kept between full passes, once a pass is this dear."""
HIGHS_BRIEF = 20_000
"""Non-zeros, below which a solve ends too soon for Ctrl-C to need a thread."""
HIGHS_ZERO = 1e-14
"""A weight that HiGHS has left at its bound, beside the greatest."""
HIGHS_OPTIONS = {
    "presolve": "off",  # it finds nothing in dense rows
    "simplex_scale_strategy": 0,  # the view is scaled already
    "small_matrix_value": 1e-12,  # the least that it takes; smaller entries are dropped
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
CLARABEL_OPTIONS = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}
"""Tight enough to tell the support from the other rows."""

# The fewest errors. These can change how narrow an interval is, but never make it false.

EFFORT, EFFORT_CELLS, LEAST_EFFORT = 700_000, 100_000, 30_000
"""Default steps, under a minute; the cells beyond which they are dearer, so fewer; the least."""
EFFORT_ROWS = 10_000
"""Further rows do not count among those cells, since programmes see only a working set."""
STEPS_A_START, STEPS_AN_ENCLOSED_ROW = 10, 20
"""What starting a programme costs, and what testing an overlap of enclosures does for each row."""
WHITENINGS, REMOVAL_RANK, REMOVAL_SPARSE = 2, 1e-11, 0.3
"""Rounds; a singular value that is only rounding; the density below which zeros are worth more."""
REMOVAL_EXACT_COLUMNS = 32
"""Up to here the last plane is exactly that of greatest margin; beyond, that one is long."""
REMOVAL_WORKING_ROWS = 2000
"""Up to here a step on all rows costs less than the further solves of a working set."""
REMOVAL_ZERO, REMOVAL_GAIN, REMOVAL_TIED = 1e-9, 1e-6, 1e-12
"""A weight, a gain or a price, and a gap between two scores, that look like zero."""
ELASTIC_SHARE, GAINING_SHARE, ELASTIC_PATIENCE = 0.1, 0.5, 8
"""The upper bound's share of the effort, and its share until so many descents gain nothing."""
ELASTIC_PACE, ELASTIC_PEERS, ELASTIC_ROUNDS = 0.04, 0.5, 1000
"""The share of short rows removed a round, if they cost this share of the most; a cycle's end."""
SOFT_RIDGES, SOFT_PACE = (1e-1, 1e-9, 33), 0.3
"""A soft descent's first and last ridge and its rounds; the share of wrong rows removed in each."""
MOST_RESTORED = 200
"""Rows that a restart may put back. With more, it would be as dear as the first descent."""
ELASTIC_WEIGHTS, ELASTIC_FAVOUR = (0.3, 1.0), 10
"""The range of a restart's random weights, and the factor for the row that it tries to keep."""
ROOT_PATIENCE, NODE_PATIENCE, LEAST_GAIN = 10, 2, 0.02
"""A node is split when so many rounds gain less than this each. All nodes use the root's work."""
CHEAP, POOL_CHEAP, POOL_PROMISING = 0.999, 0.98, 1.03
"""The prices below which an overlap is added if new, if it is in the pool, and is handed down."""
CHEAP_ENOUGH = 0.1
"""The price of an overlap for which no more rows are brought into the working set."""
POOL_BATCH, POOL_SPARE = 30, 2.5
"""Overlaps taken from the pool a round, and the multiple of those in use that a programme holds."""
ANCHORS, ANCHOR_REWARD, TOLL, SPARSE_TOLL = (4, 20), 1e5, 0.01, 0.1
"""Programmes a round; what forces a row in; a row's toll, and where overlaps vary much in size."""
WALKS, FEW_WALKED, WALK_IDLE, WALK_NOISE = 8, 5, 4, 0.05
"""Walks a round; the yield that spares a programme; steps without gain; the noise on each gain."""
WALK_COLUMNS, WALK_SPAN = 80, 1e-7
"""The width beyond which a dense tableau costs more than it finds; a distance that looks like 0."""
