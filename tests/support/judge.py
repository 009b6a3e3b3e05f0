"""What a judge might reply."""

import json


def opinion(*findings, met=None):
    """Each finding is a row and a quotation."""
    listed = [{"row": row, "quote": quote, "reason": "Because."} for row, quote in findings]
    return json.dumps({"findings": listed} | ({} if met is None else {"met": met}))
