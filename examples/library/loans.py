"""What a lending library charges. All amounts are in cents."""

GRACE_DAYS = 7
LATE_FEE = 500


def late_fee(days_late: int) -> int:
    """Return the fee for one book. It is due only after more than GRACE_DAYS days."""
    if days_late >= GRACE_DAYS:
        return LATE_FEE
    return 0


def total_fee(days_late: list[int]) -> int:
    """Return what a reader owes for several books."""
