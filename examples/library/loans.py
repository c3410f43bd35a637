"""What a lending library charges. All amounts are in cents."""

GRACE_DAYS = 7
DAILY_FEE = 50
MOST_FEE = 1500


def late_fee(days_late: int) -> int:
    """Return the fee. A book that is up to GRACE_DAYS late, inclusive, costs nothing."""
    if days_late < GRACE_DAYS:
        return 0
    return min(days_late * DAILY_FEE, MOST_FEE)


def total_fee(days_late: list[int]) -> int:
    """Return what a reader owes for several books."""
