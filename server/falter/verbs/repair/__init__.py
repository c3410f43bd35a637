"""The search for a better version of a function. Regenerating and healing share it."""
