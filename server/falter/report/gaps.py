"""Evidence that was asked for, and could not be had."""


def gaps(not_compared: str | None, not_run: str | None) -> list[tuple[str, str]]:
    """Fixed words, and the reason that follows them, which may hold anyone's text."""
    found = (
        ("No other versions could be written: ", not_compared),
        ("It could not be run: ", not_run),
    )
    return [(words, " ".join(reason.split())) for words, reason in found if reason]
